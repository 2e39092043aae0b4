package english

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"reanchor/internal/testkit/fixture"
)

// In each message, « and » enclose what was pasted.
func TestPieces(t *testing.T) {
	for name, marked := range map[string]string{
		"a log with times": "why does CI fail?\n\n«2026-03-01T10:00:01Z Run make test\nYou must not run this as root\n" +
			"2026-03-01T10:00:02Z cache is never used\n2026-03-01T10:00:03Z exit 2\n»\nDon't change the workflow.",
		"a log with levels, on the next line": "what is this:\n«npm WARN deprecated do not use\nnpm ERR! code 1\nnpm ERR! never mind\n»any idea?",
		"a trace": "it crashes\n\nTraceback (most recent call last):\n«  File \"a.py\", line 3, in <module>\n    main()\n" +
			"  File \"a.py\", line 1, in main\n    raise ValueError(x)\nValueError: rate must be positive\n»\nfix it",
		"two paragraphs of output":  "see\n\n«a.go:1:2: bad\na.go:3:4: bad\na.go:5:6: bad\n\nFAIL shop/tax 0.2s\n»\nthanks",
		"words between two pastes":  "«$ make\nmake: *** No rule\n»\nand then I get this\n\n«$ make all\nnever built»",
		"a fence":                   "fix\n«```\nnever do this\n```\n»please",
		"a quotation":               "«> always rebase\n»do you agree?",
		"a selection":               "«<ide_selection>must be sorted</ide_selection>»explain this",
		"Codex's editor context":    "«# Context\nnever mind\n## My request for Codex:»\nexplain",
		"a list of files":           "Do these:\n- src/a.go\n- src/b.go\n    - never touch billing/\n1. cmd/x/main.go\n2. docs/a.md",
		"prose in other scripts":    "このバグを直してください。\nне трогай billing\nعدّل الاختبار فقط",
		"a sentence with two paths": "rename a/b.go to a/c.go\nand never touch the tests",
	} {
		var got strings.Builder
		for _, piece := range Pieces(strings.NewReplacer("«", "", "»", "").Replace(marked)) {
			if piece.Pasted {
				piece.Text = "«" + piece.Text + "»"
			}
			got.WriteString(piece.Text)
		}
		if got.String() != marked {
			t.Errorf("%s: got\n%s", name, &got)
		}
	}
}

func TestPiecesLoseNothing(t *testing.T) {
	parts := rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", "```", "a.go:1: x", "$ ls", "words here", "<pasted>", "</pasted>", "<log>", "    ", "> ", "\xff"})
	fixture.Property(t, func(t *rapid.T) {
		message, joined := strings.Join(rapid.SliceOfN(parts, 0, 20).Draw(t, "parts"), ""), ""
		for _, piece := range Pieces(message) {
			joined += piece.Text
		}
		if joined != message {
			t.Fatalf("got %q from %q", joined, message)
		}
	})
}

func TestRules(t *testing.T) {
	for message, want := range map[string][]string{
		"Add a flag. Never push. It is not urgent.":         {"Never push."},
		"I don't know why. I don't want a new dependency.":  {"I don't want a new dependency."},
		"it always fails. why don't we retry?":              nil,
		"from now on use tabs\nno new files\nno, the other": {"from now on use tabs", "no new files"},
		"Please keep the API as it is. keep going":          {"Please keep the API as it is."},
		"why?\n```\nerror: you must never run as root\n```": nil,
	} {
		if got := Rules(message); !slices.Equal(got, want) {
			t.Errorf("Rules(%q) = %q, want %q", message, got, want)
		}
	}
}

func TestIsReply(t *testing.T) {
	const proposal, question = "The fix is to round once.", "Shall I round once?"
	const request = "write a new page about refunds that explains every state that an order of the shop can be in"
	for _, test := range []struct {
		message, before string
		want            bool
	}{
		{"yes do that", proposal, true},
		{"go with 2", proposal, true},
		{"はい、それでお願いします", proposal, true},
		{"vale, pero " + request, proposal, true},
		{"proceed", proposal, true},
		{"ok go on", proposal, true},
		{"давай второй вариант только очень аккуратно и с тестами", proposal, true},
		{"I think the second option is the better one so please go with that", proposal, true},
		{"continue", question, true},
		{request, question, true},
		{"continue", proposal, false},
		{"/commit", proposal, false},
		{request, proposal, false},
	} {
		if got := IsReply(test.message, test.before); got != test.want {
			t.Errorf("IsReply(%q, %q) = %t", test.message, test.before, got)
		}
	}
}
