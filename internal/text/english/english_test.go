package english

import "testing"

func TestClosingQuestion(t *testing.T) {
	for message, want := range map[string]string{
		"Done.":                               "",
		"":                                    "",
		"Why did it fail? A typo.\n\nFixed.":  "",
		"Ready.\n\n**Shall I go on?**":        "**Shall I go on?**",
		"Which one?\n\n1. sqlite\n2. mariadb": "Which one?\n\n1. sqlite\n2. mariadb",
	} {
		if got := ClosingQuestion(message); got != want {
			t.Errorf("ClosingQuestion(%q) = %q, want %q", message, got, want)
		}
	}
}

func TestALineOfUnicodeSpaceIsBlank(t *testing.T) {
	const message = "Which one?\n\u00a0\n- the first"
	if got := ClosingQuestion(message); got != message {
		t.Errorf("got %q, want the whole message", got)
	}
}
