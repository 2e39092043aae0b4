package recovery

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/agent"
)

type ranCommand struct {
	command string
	exit    int
	output  string
}

func passes(commands ...string) (ran []ranCommand) {
	for _, command := range commands {
		ran = append(ran, ranCommand{command, 0, ""})
	}
	return ran
}

func repeated(n int, format string) (ran []ranCommand) {
	for i := range n {
		ran = append(ran, passes(fmt.Sprintf(format, i))...)
	}
	return ran
}

func TestAnErrorIsListedOnlyWhileItMatters(t *testing.T) {
	const (
		traceback = "Traceback (most recent call last):\n  File \"/shop/tax.py\", line 9, in rate\nKeyError: 'DE'\n"
		conflict  = "CONFLICT (content): Merge conflict in main.go\n"
	)
	look, oneTest := passes("git status"), ranCommand{"go test -run TestSum ./tax", 1, goFail}
	script, rejected := ranCommand{"python3 report.py", 1, traceback}, ranCommand{"git push origin main", 1, " ! [rejected] main -> main (fetch first)\n"}
	for name, test := range map[string]struct {
		failure ranCommand
		then    []ranCommand
		listed  bool
	}{
		"a wrong path just now":         {ranCommand{"ls internal/", 2, "ls: cannot access 'internal/': No such file or directory"}, nil, true},
		"a wrong path":                  {ranCommand{"ls internal/", 2, "ls: cannot access 'internal/': No such file or directory"}, look, false},
		"a wrong directory":             {ranCommand{"cd api && go test ./...", 1, "(eval):cd:1: no such file or directory: api"}, look, false},
		"a check on a wrong path":       {ranCommand{"pytest tets/", 4, "ERROR: file or directory not found: tets/"}, look, false},
		"a wrong task":                  {ranCommand{"just lint:all", 1, "error: no task lint:all found\nSee the list."}, look, false},
		"a wrong program":               {ranCommand{"pyhton gen.py", 127, "bash: line 1: pyhton: command not found"}, look, false},
		"a wrong flag":                  {ranCommand{"shopctl sync --al", 2, "error: unexpected argument '--al' found"}, look, false},
		"a usage message":               {ranCommand{"shopctl sync", 2, "Usage: shopctl sync STORE"}, look, false},
		"a missing quote":               {ranCommand{"shopctl find 'tax", 1, "zsh:1: unmatched '"}, look, false},
		"an empty search":               {ranCommand{"git config user.signingkey", 1, "none"}, look, false},
		"a slip in a one-liner":         {ranCommand{"python3 -c 'print(x)'", 1, "  File \"<string>\", line 1\nNameError: x"}, look, false},
		"a one-liner that finds one":    {ranCommand{"python3 -c 'import tax'", 1, "  File \"<string>\", line 1\n" + traceback}, look, true},
		"a look that asserts":           {ranCommand{"git log -1 --format=%s; exit 1", 1, "main.go:3: FIXME"}, look, true},
		"an error that the line prints": {ranCommand{"./load.sh || { echo no such ledger; exit 3; }", 3, "no such ledger"}, look, true},
		"a missing table":               {ranCommand{"npm run seed", 1, `seed: relation "rates" does not exist`}, look, true},
		"a script's missing program":    {ranCommand{"./gen.sh", 127, "./gen.sh: line 3: protoc: command not found"}, look, true},

		"an error that is looked into":  {script, repeated(30, "sed -n 1,80p part%d.py"), true},
		"an error that was left":        {script, repeated(5, "./other%d.sh"), false},
		"another form worked":           {script, passes("uv run python report.py"), false},
		"a rerun that hides its status": {script, passes("python3 report.py 2>&1 | tail"), true},
		"a preview that passes":         {script, passes("python3 report.py --plan"), true},
		"a script that got halfway":     {ranCommand{"./import.sh orders", 1, "imported 500 rows\nrelation orders does not exist"}, look, true},
		"a failure that says nothing":   {ranCommand{"pkill -f server.py", 1, ""}, look, false},
		"another package of that name":  {ranCommand{"go test ./a/store", 1, goFail}, passes("go test ./b/store"), true},
		"another directory":             {ranCommand{"cd api && npm install", 1, "ERESOLVE"}, passes("cd web && npm install"), true},
		"a rejected push":               {rejected, repeated(5, "./other%d.sh"), true},
		"a push that then worked":       {rejected, passes("git pull --rebase && git push -q"), false},
		"a push of another branch":      {rejected, passes("git push origin topic"), true},
		"a conflict that was resolved":  {ranCommand{"git merge topic", 1, conflict}, passes("git commit --no-edit"), false},

		"a red check":                   {oneTest, repeated(40, "./other%d.sh"), true},
		"a red check and many errors":   {oneTest, slices.Repeat([]ranCommand{{"./a.sh", 1, "a"}, {"./b.sh", 1, "b"}}, 6), true},
		"a red check, then a slip":      {oneTest, append([]ranCommand{{oneTest.command, 127, "sh: 1: go: not found"}}, look...), true},
		"a test that names its path":    {ranCommand{"go test ./tax", 1, goFail + "open ./tax: no such file or directory"}, look, true},
		"a check that misses something": {ranCommand{"./check.sh main.go", 1, "ERROR: licence not found in main.go"}, look, true},
		"other tests pass":              {oneTest, passes("go test ./refund", "go test -run TestSumOfNone ./tax", "go vet ./..."), true},
		"fewer tests pass":              {oneTest, passes("go test -short -run TestSum ./tax"), true},
		"another runner passes":         {ranCommand{"npm test", 1, "Unsupported workspace protocol"}, passes("pnpm test"), false},
		"more tests pass":               {oneTest, passes("go test -count=1 ./..."), false},
		"the project's tests pass":      {oneTest, passes("make test"), false},
		"another suite passes":          {ranCommand{"go test -tags=db ./tax", 1, goFail}, passes("go test ./...", "make test"), true},
		"a part of a suite passes":      {ranCommand{"make test", 2, goFail}, passes("go test ./tax", "make lint"), true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, project)
			s.prompt("change it")
			for _, ran := range append([]ranCommand{test.failure}, test.then...) {
				s.ran(ran.command, ran.exit, ran.output)
			}
			brief := s.compact()
			if listed := strings.Contains(agent.Between(brief, "## Errors and checks", "\n## "), "$ "+test.failure.command+"\n"); listed != test.listed {
				t.Errorf("listed: %t, want %t\n%s", listed, test.listed, brief)
			}
		})
	}
}

func TestAWrongPathEndsWithItsTurn(t *testing.T) {
	s := newSession(t, project)
	s.prompt("what is here?")
	s.ran("ls internal/", 2, "ls: cannot access 'internal/': No such file or directory")
	s.wantStop()
	s.wantFailures(0)
}

func TestACheckThatATaskMayNotIncludeStaysNamed(t *testing.T) {
	s := newSession(t, project)
	s.prompt("change it")
	s.ran("go test ./tax", 1, goFail)
	s.ran("make test", 0, goPass)
	s.want(s.compact(), "failed with exit 1, before `make test` passed: go test ./tax")
}
