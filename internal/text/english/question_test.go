package english

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func askCases() map[Ask][]string {
	return map[Ask][]string{
		Asks: {
			"Ready.\n\n**Shall I go on?**",
			"Which one?\n\u00a0\n- the first",
			"Which database? I recommend SQLite.",
			"Should I drop the old table?\n\n## Findings\n\nOne.\n\nTwo.\n\nThree.\n\nFour.",
			"Is the staging data safe to wipe? It has rows from last week.",
			"What is the name of the bucket? I can't find it in the settings.",
			"I stopped at the migration (should it keep the old column?).",
			`"Should I keep the old name?"`,
			`My question is: "keep the old name?"`,
			"Should I call `Close`?",
			"Should I use https://example.com/v2?",
			"Should I keep the column or\ndrop it?\n\nOne.\n\nTwo.\n\nThree.",
			"should i go on? i can also stop here",
			"Do you want the short form or the long one",
			"**Where should the cache live?**\n1. In memory\n2. On disk",
			"What is the goal?\n\nA) Speed\nB) Size",
			"Two questions:\n1. What is the port? The file has none.\n2. Who owns the key? It is not mine.\n\nOne.\n\nTwo.\n\nThree.",
			"¿Qué base de datos uso? Recomiendo SQLite.",
			"どちらにしますか？おすすめはAです。",
			"هل أتابع؟",
			"Faut-il garder la colonne ?",
			"```md\n```go\nx\n```\n```\n\nWhich file should I use?",
			"Please confirm before I go on. I'll wait.",
			"Please confirm… I'll wait",
			"Let me know which you prefer.",
			"I need your approval to push.",
			"The plan is written. Waiting for your decision.",
			"I’ll wait for your go-ahead.",
			"This needs your sign-off.",
			"I need you to log in first.",
			"Once you have added the key, I'll run the migration.",
			"Anything else before I start?",
			"One more thing: do you want the log in:\n- a file\n- the terminal",
			"Tell me which port to use, and if you like I'll open it.",
			"I can't continue without your approval.",
			"Before I delete these, confirm that the backup exists.",
			"I need the API key to continue.",
			"**Decision needed**\n\n- A: keep\n- B: drop",
			"Pick one:\n- red\n- blue",
			"The cause is a stale cache. Want me to clear it?",
			"Added the migration. Should I drop the old table?",
			"Done with step one. Want me to continue?",
			"Done. Want me to merge it, or rebase first?",
			"Two tests still fail. Shall I commit?",
			"Done. Shall I commit? Which branch should it go to?",
		},
		Offers: {
			"Want me to also add tests?",
			"Shall I commit?",
			"Fixed the rounding, and all tests pass. Would you like me to update the changelog?",
			"Done. Want me to rename it, or leave it?",
			"The parser is done. If you want, I can document it.",
			"Done. I can add a benchmark if you'd like.",
		},
		MayAsk: {
			"Why did it fail? The cache was stale.",
			"Why did it fail? A typo.\n\nFixed.",
			"Is it safe? Yes, the lock is held.",
			"Should I have used a map? No, the order matters.",
			"The cause? A stale cache.",
			"## What changed?\n\n- the parser\n- the tests",
			"**Can you remove it?**\n\nIt is unused, so it can go.",
			"Done. Anything else?",
			"Done. Is there anything else you'd like me to do?",
			"Let me know if you need anything else.",
			"If it fails again, please send the log.",
			"The build is running. I'll wait.",
			"It now calls empty? on the list.",
			"The page shows:\n\n> Do you want to save?",
			`The dialog now says "Delete this file?"`,
			"| file | changed? |\n|---|---|\n| a.go | yes |",
		},
		AsksNothing: {
			"", "Done.", "?",
			"It uses `a?` and ``b?``.",
			"```\nContinue?\n```",
			"See https://example.com/a?b=c for more.",
			`The pattern is ^a(b|c)?`,
			"It returns ok ? a : b now.",
			"The status is:\n?? notes.txt",
			"It falls back with a ?? b.",
			`It prints "Are you sure? Please confirm" and exits.`,
			"> Should I go on?\n\nThat line is gone.",
			"Waiting for the build to finish.",
			"I'm waiting for your CI run.",
			"Please note that the flag is gone.",
			"The cache is not shared, nor should we share it.",
			"Now I need to run the tests.",
			"Waiting for approval from CI.",
			"The form asks the user to confirm.",
		},
	}
}

func TestAsking(t *testing.T) {
	for want, messages := range askCases() {
		for _, message := range messages {
			if got := Asking(message); got != want {
				t.Errorf("Asking(%q) = %d, want %d", message, got, want)
			}
		}
	}
}

func TestOptionsAreKeptOnEitherSideOfTheQuestion(t *testing.T) {
	const report, question = "I read the code.\n\n", "Which do you prefer?"
	for _, options := range []string{
		"1. sqlite\n2. mariadb",
		"- sqlite\n- mariadb",
		"→ sqlite\n→ mariadb",
		"A) sqlite\nB) mariadb",
		"(a) sqlite\n(b) mariadb",
		"Option 1: sqlite\n\nOption 2: mariadb\n\nOption 1 is simpler.",
		"**SQLite** - one file\n\n**MariaDB** - a server",
		"**SQLite**\nOne file.\n\n**MariaDB**\nA server.",
		"### SQLite\n\nOne file.\n\n### MariaDB\n\nA server.",
		"| name | cost |\n|---|---|\n| sqlite | low |",
		"1. sqlite, which is\n   one file\n\n   It needs no server.\n2. mariadb",
		"## Option A\n\nOne file.\n\nSteps:\n1. install\n\n```\nopen()\n```\n\n## Option B\n\nA server.",
	} {
		want := question + "\n\n" + options
		for _, message := range []string{report + want, report + options + "\n\n" + question} {
			if got, _ := ClosingQuestion(message); got != want {
				t.Errorf("ClosingQuestion(%q) = %q", message, got)
			}
		}
	}
}

func TestClosingQuestionLeavesOutTheReport(t *testing.T) {
	for message, want := range map[string]string{
		"Done:\n- the parser\n- the tests\n\nShall I commit?":                     "Shall I commit?",
		"I looked.\n\nIs the key:\nA) a name\nB) something else?":                 "Is the key:\nA) a name\nB) something else?",
		"Should I drop it?\n\n## Log\n\n- one\n\nWhich port do you want?":         "Should I drop it?\n\nWhich port do you want?",
		"I looked.\n\nIt drops a table. Please confirm.\n\nI'll wait until then.": "It drops a table. Please confirm.\n\nI'll wait until then.",
	} {
		if got, _ := ClosingQuestion(message); got != want {
			t.Errorf("ClosingQuestion(%q) = %q, want %q", message, got, want)
		}
	}
}

func TestALongQuestionKeepsItselfAndItsOptions(t *testing.T) {
	filler := strings.Repeat("It is très long. ", 200)
	for count, kept := range map[int]int{4: 4, 90: 20} {
		message := filler + "Which do you want?\n"
		for i := range count {
			message += fmt.Sprintf("%d. store%d. %s\n   - %s\n", i+1, i+1, filler, filler)
		}
		got, _ := ClosingQuestion(message + "\nAnd should I keep the old one?")
		complete := strings.Contains(got[:250], "Which do you want?") && strings.Contains(got, "keep the old one?")
		if !complete || !strings.Contains(got, fmt.Sprintf("store%d.", kept)) || len(got) > MaxQuestion {
			t.Errorf("with %d options, got %d bytes: %s", count, len(got), got)
		}
	}
}

// longMessages repeat the parts on which a search could start again and again.
func longMessages() (messages []string) {
	const size = 256 << 10
	for _, part := range []string{
		"The parser now reads `a.go`, and the tests pass on all of the systems that we support.\n",
		"Should I? ", "- which?\n", "a\n", "“a ", "a ? ", "and i need, ", "want to, ", "*", "(`", "—", "？", "```\n",
	} {
		messages = append(messages, strings.Repeat(part, size/len(part))+"Which?")
	}
	return messages
}

func FuzzClosingQuestion(f *testing.F) {
	for _, messages := range askCases() {
		for _, message := range messages {
			f.Add(message)
		}
	}
	for _, message := range longMessages() {
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		question, ask := ClosingQuestion(message)
		if ask != Asking(message) || (question != "") != (ask >= Offers) || len(question) > MaxQuestion || utf8.ValidString(message) && !utf8.ValidString(question) {
			t.Errorf("Asking = %d, ClosingQuestion = %q", ask, question)
		}
	})
}

func BenchmarkClosingQuestion(b *testing.B) {
	for _, message := range longMessages() {
		b.Run(fmt.Sprintf("%.8q", message), func(b *testing.B) {
			for b.Loop() {
				ClosingQuestion(message)
			}
		})
	}
}
