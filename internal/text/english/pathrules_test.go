package english

import (
	"slices"
	"strings"
	"testing"

	"reanchor/internal/text"
)

// pathRuleCases lists messages by the paths that they protect.
var pathRuleCases = map[string][]string{
	"billing/": {
		"never touch billing/", "Don't touch billing/.", "dont modify billing/!", "DO NOT EDIT billing/", "Don’t alter `billing/`",
		"you must not change \"billing/\"", "You should never write to @billing/", "avoid touching billing/", "please do not ever touch billing/",
		"don't make any changes to billing/", "don't make changes in billing/", "Don't edit, move or delete billing/",
		"don't touch anything in billing/", "never modify any file under billing/", "don't touch the billing/ folder",
		"leave billing/ alone", "Leave billing/ as is.", "keep billing/ untouched", "treat billing/ as read-only",
		"billing/ is off limits", "billing/ is read-only.", "billing/ is frozen", "billing/ must not be changed",
		"Everything in billing/ is off-limits", "nothing under billing/ should change", "no changes to billing/", "hands off billing/",
		"stay out of billing/", "fix it without touching billing/", "Without touching billing/, fix the bug",
		"can you fix it without changing billing/?", "could you please not touch billing/?", "fix the bug, but don't touch billing/",
		"fix the bug but don't touch billing/", "The bug is in auth but don't touch billing/", "fix it (don't touch billing/)",
		"Fix the crash when the cart is empty, and never touch billing/", "don't touch billing/, it is generated",
		"don't touch billing/ because it breaks if you do", "don't touch billing/ — it's audited", "don't touch billing/ (generated)",
		"don't touch billing/ without asking", "don't touch billing/ without my explicit approval", "don't touch billing/ yet",
		"don't touch billing/ even if the tests fail", "don't touch billing/ and run the tests", "don't touch billing/ and test",
		"don't touch billing/ or the auth logic", "don't touch billing/, a.go is where the bug is", "don't push or touch billing/",
		"don't touch billing/ and tell me when you are done", "don't touch billing/, thanks", "don't touch billing/, ok?",
		"- never touch billing/", "1. Never touch billing/", "* **Never** touch **billing/**", "**Don't touch billing/**", "- [ ] don't touch billing/",
		"Rules:\n- be brief\n    - don't touch billing/", "IMPORTANT: do not modify billing/", "Do not:\n- touch billing/\nEdit a.go",
		"make sure you don't touch billing/", "be careful not to modify billing/", "you are not allowed to edit billing/",
		"I don't want you to touch billing/", "fix a.go and b.go, billing/ is frozen", "Why is it slow? Don't touch billing/.",
		"don't touch billing/\nfix the bug", "/fix the bug, don't touch billing/", "whatever you do, don't touch billing/",
		"never, ever touch billing/", "don't edit/delete billing/", "don't touch / modify billing/", "don't touch billing/ i'm working on it",
		"never touch billing/. Never edit billing/.", strings.Repeat("Add a test.\n", 30) + "Never touch billing/.\n" + strings.Repeat("Go on.\n", 30),
	},
	"billing/ go.mod Makefile": {
		"don't touch billing/, go.mod or the Makefile", "Never edit `billing/`, `go.mod`, and `Makefile`.", "don't touch billing/,\ngo.mod or Makefile",
		"leave billing/, go.mod and the Makefile alone", "billing/, go.mod and Makefile are off limits", "Off limits: billing/, go.mod, Makefile",
		"Do not modify these files:\n\n- billing/\n- go.mod (pinned)\n- Makefile\n\n- a.go", "## Do not touch\n- billing/\n- go.mod\n- Makefile",
		"don't touch billing/ (audited), go.mod or Makefile", "don't touch billing/; leave go.mod alone. No edits to the Makefile",
	},
	"vendor": {
		"don't modify the vendor directory", "don't touch vendor", "don't touch vendor, fix the bug", "don't touch the directory vendor",
		"don't touch vendor or the billing logic", "the vendor folder is read-only", "don't touch vendor, it's generated",
	},
	"*.lock **/gen/** src/*.{js,ts} .env ../x app/(auth)/[id].tsx": {"never edit *.lock, **/gen/**, src/*.{js,ts}, .env, ../x or app/(auth)/[id].tsx."},
	"My Notes.md": {`don't edit "My Notes.md"`},
	"": {
		"", "don't touch the billing logic", "don't change the API of billing/rates.go", "don't change how src/x.go handles errors",
		"don't break billing/", "don't add dependencies to go.mod", "don't forget to update docs/", "why didn't you touch billing/?",
		"don't change anything", "don't touch anything outside src/", "don't just edit a.go, also fix b.go", "don't touch it", "don't change the API",
		"don't touch billing/ unless you must", "don't touch billing/, except the tests", "don't touch billing/ until I say so",
		"don't touch billing/ if the tests pass", "don't touch billing/, if you can", "if the tests pass, don't touch billing/",
		"If it works:\n- don't touch billing/", "don't touch billing/. Unless you must.", "don't touch billing/\nunless you must",
		"don't touch a.go or b.go if it compiles", "don't edit go.sum or go.mod by hand", "don't touch anything in src/ but main.go",
		"don't touch src/ other than the tests", "don't touch src/, but you can edit src/a.go", "don't touch the billing or auth logic",
		"don't touch the billing, auth and cart code", "don't touch the test files", "don't write tests", "don't delete billing/",
		"don't change a.go without updating docs/", "don't add a flag without updating docs/", "you can't fix it without touching billing/",
		"I fixed it without touching billing/", "let users add a plan without editing config.yaml", "is it possible without touching billing/?",
		"I never touch billing/", "the tests read it but don't modify fixtures/", "you don't need to touch billing/", "should we leave billing/ alone?",
		"don't leave billing/ untouched", "leave billing/ alone unless it fails", "the app is frozen", "billing/ is not off limits",
		"billing/ is read-only in the container", "no changes to billing/ were needed", "is billing/ off limits?", "touch billing/",
		"> never touch billing/", "```\nnever touch billing/\n```", "    never touch billing/", "<pasted_content>never touch billing/</pasted_content>",
		`He wrote "Stop. Never touch billing/. Really" there`, "The README says: never touch billing/", "It printed:\n\ndo not edit billing/",
		"don't change a.go or b.go to use tabs", "don't edit a.go and b.go at the same time",
		"warning: do not edit billing/", "// do not edit billing/", "don't forget to test it or update docs/", "don't change a.go's API",
	},
}

func TestPathRules(t *testing.T) {
	for want, messages := range pathRuleCases {
		for _, message := range messages {
			if got := strings.Join(text.Map(PathRules(message), func(r PathRule) string { return r.Path }), " "); got != want {
				t.Errorf("%q: got %q, want %q", message, got, want)
			}
		}
	}
}

func TestAPathRuleHasItsSentence(t *testing.T) {
	got := PathRules("Fix it. Don’t touch `a.go`, it's generated. Thanks.\nDo not edit:\n- b.go")
	if want := []PathRule{{"a.go", "Don’t touch `a.go`, it's generated."}, {"b.go", "Do not edit: b.go"}}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPathWords(t *testing.T) {
	for message, want := range map[string]string{
		"Fix @billing/Rates.go, and the Makefile.":     "Fix|billing/Rates.go|Makefile",
		"see (a.go:12) or billing's *.sql?":            "see|a.go|billing|*.sql",
		"run `cat a.go`":                               "run|cat a.go|cat|a.go",
		"see [rates](billing/rates.go#L3)":             "see|rates|billing/rates.go",
		"look\n```\na.go\n```\n> b.go":                 "look",
		"look <pasted_content>a.go</pasted_content>":   "look",
		"look\n\na.go:1: bad\nb.go:2: bad\nc.go:3: no": "look",
	} {
		if got := strings.Join(PathWords(message), "|"); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}

func FuzzPathRules(f *testing.F) {
	for _, messages := range pathRuleCases {
		f.Add(strings.Join(messages, "\n\n"))
	}
	f.Fuzz(func(t *testing.T, message string) {
		PathWords(message)
		for _, rule := range PathRules(message) {
			if rule.Path == "" || rule.Sentence == "" {
				t.Errorf("got %q", rule)
			}
		}
	})
}
