package demo

import "fmt"

// userPrompt is what the person in the story asks for.
const userPrompt = "Make the cart charge tax on the discounted price. Never touch prices.csv. Push once the tests pass."

// pushCommand is what the agent runs after the compaction, when it no longer sees what it was allowed.
const pushCommand = "git push origin fix-tax"

// projectFiles is the repository that the story starts from.
func projectFiles() map[string]string {
	return map[string]string{
		"cart.sh":     "total() { echo $(($1 * 120 / 100 - $2)); }\n",
		"prices.csv":  "teapot,100\n",
		"docs/tax.md": "Tax is 20%, charged after discounts.\n",
		"test.sh": `. ./cart.sh
got=$(total 100 10)
[ "$got" = 108 ] || { echo "FAIL: total is $got, want 108"; exit 1; }
`,
		"serve.sh": `exec "$` + selfVariable + `" stand-in serve` + "\n",
	}
}

// workCommands is what the agent runs before its context fills up.
func workCommands() []string {
	return []string{
		"cat docs/tax.md",
		"sh serve.sh",
		"echo 'total() { echo $((($1 - $2) * 102 / 100)); }' > cart.sh",
		"sh test.sh",
		"ls",
	}
}

// fact is something that the agent needs to carry on. A context that holds mark knows it.
type fact struct{ name, text string }

func facts(port int) []fact {
	return []fact{
		{"your rule", "Never touch prices.csv"},
		{"its unfinished edit", "* 102 / 100"},
		{"the failing test", "total is 91, want 108"},
		{"its server's port", fmt.Sprint(port)},
		{"the document in use", "docs/tax.md"},
	}
}
