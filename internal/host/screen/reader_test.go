package screen

import (
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent/profile"
)

const (
	notice = "Context compacted\r\n"
	wipe   = "\x1b[2J\x1b[3J\x1b[H"
	// These steps of a script are not output.
	pause, resize, browse, enter, restart = "<pause>", "<resize>", "<browse>", "<enter>", "<restart>"
)

var flood = strings.Repeat("a line\r\n", 400)

func play(t *testing.T, script ...string) (r *Reader, compactions int) {
	t.Helper()
	p, _, err := profile.Parse("test", `
compaction: {screen: Context compacted, underway: Squeezing}
resume: {session: 'id (\w+)'}
brief: {idle: '^> $', busy: working, dialog: 'Allow\?'}`)
	if err != nil {
		t.Fatal(err)
	}
	r = NewReader(p, 40, 10)
	t.Cleanup(r.Close)
	now := time.Unix(0, 0)
	for _, step := range script {
		now = now.Add(time.Millisecond)
		switch step {
		case pause:
			now = now.Add(time.Minute)
		case resize:
			r.Resize(12, 8, now)
		case browse:
			r.KeyPressed(Browse, now)
		case enter:
			r.KeyPressed(Submit, now)
		case restart:
			r.Restart(now)
		default:
			compactions += r.Output([]byte(step), now)
		}
	}
	return r, compactions
}

func TestCompactionsAreCountedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		want   int
		script []string
	}{
		"split by colours and reads": {1, strings.Split("Con\x1b[31mtext\x1b[1Ccomp\x1b[0macted", "")},
		"scrolled away in one read":  {1, []string{flood + notice + flood}},
		"on the alternate screen":    {1, []string{"\x1b[?1049h" + flood + notice + flood}},
		"wiped in the same read":     {1, []string{notice + wipe}},
		"wrapped in a word":          {1, []string{strings.Repeat(".", 36) + notice}},
		"in a title":                 {0, []string{"\x1b]0;✳ Context compacted\a"}},
		"repainted":                  {1, []string{notice, pause, wipe, notice, pause, "\x1b[A\x1b[J", notice}},
		"history printed again":      {1, []string{notice, flood, pause, wipe, notice, flood}},
		"back after a resize":        {1, []string{notice, wipe, pause, resize, wipe + notice}},
		"scrolled back to":           {1, []string{notice, wipe, pause, browse, notice}},
		"behind a dialog":            {1, []string{notice, wipe + "Allow?", pause, enter, wipe + notice}},
		"behind an editor":           {1, []string{notice, "\x1b[?1049h", pause, "x", "\x1b[?1049l"}},
		"replayed by a restart":      {1, []string{notice, restart, notice}},
		"new after a restart":        {2, []string{notice, restart, enter, notice}},
		"two in one read":            {2, []string{notice + notice}},
		"second after a flood":       {2, []string{notice, flood, notice}},
		"second after a wipe":        {2, []string{notice, wipe, pause, notice}},
		"second during a resize":     {2, []string{notice, resize, wipe + notice + notice}},
		"begun, then done":           {1, []string{"Squeezing", "\r\x1b[K", "Squeezing", pause, "\r\x1b[K" + notice}},
		"begun, then in its place":   {2, []string{notice, pause, "Squeezing", "\x1b[H" + notice + "\x1b[J"}},
		"begun twice, never done":    {2, []string{"Squeezing", "\r\x1b[K", pause, "Squeezing"}},
		"after an emulator's panic":  {1, []string{"\x1b[1;50r\x1b[5S", notice}},
		"after a query":              {1, []string{"\x1b[6n\x1b[c", notice}},
	} {
		if _, got := play(t, c.script...); got != c.want {
			t.Errorf("%s: %d compactions, want %d", name, got, c.want)
		}
	}
}

func TestIdle(t *testing.T) {
	const on = "\x1b[?2004h"
	for output, want := range map[string]bool{
		on + "> ": true, on + "\x1b[?25l> \r\nhelp": true, on + "\x1b[1;50r\x1b[5S" + flood + "> ": true,
		"> ": false, on + "\x1b[?2004l> ": false, on + "> half": false, on + "> \r\nthinking": false,
		on + "working\r\n> ": false, on + "Allow?\r\n> ": false,
	} {
		if r, _ := play(t, output); r.Idle() != want {
			t.Errorf("after %.60q, idle = %v", output, !want)
		}
	}
}

func TestPromptSurvivesAShrinkingWindow(t *testing.T) {
	if r, n := play(t, "\x1b[?2004h"+flood+notice+"> ", resize, " \b"); !r.Idle() || n != 1 {
		t.Errorf("%d compactions, and the screen is %q", n, r.text)
	}
}

func TestSessionIsReadWhole(t *testing.T) {
	if r, _ := play(t, "id ab", "cd", "\r\n", "id other\r\n"); r.Session != "abcd" {
		t.Errorf("session = %q", r.Session)
	}
}

func TestDraft(t *testing.T) {
	// A | separates two reads.
	for input, empty := range map[string]bool{
		"half": false, "whole\r": true, "é\x7f": true, "ab\x7f": false, "ab\x03": true, "ab\x15": true,
		"a\\\r": false, "a\x1b\r": false, "a\n": false, "\x1b[A": false, "\x1bOA": false, "\x1b": true, "\x1b|a": false,
		"\x1b[200~a\r": false, "\x1b[200~a\r\x1b[201~": false, "\x1b[200~a\x1b|[20|1~\r": true,
		"\x1b[I\x1b[12;|1R\x1b[?62;22c\x1b[<35;1;1M\x1b]11;rgb:0/0/0\x1b\\\x1bP>|": true, "\x1b[?1u": true,
		"a\x1b[13u": true, "a\x1b[13;2u": false, "a\x1b[27;2;13~": false, "a\x1b[99;5u": true, "\x1b[97u": false, "a\r\x1b[97;1:3u": true,
	} {
		var d Draft
		for read := range strings.SplitSeq(input, "|") {
			d.Input([]byte(read))
		}
		if d.Empty() != empty {
			t.Errorf("after %q, empty = %v", input, !empty)
		}
	}
	var d Draft
	d.Input([]byte("half"))
	d.DialogInput([]byte("1\r"))
	if d.Empty() {
		t.Error("Enter in a dialog cleared the draft")
	}
}

func TestPasteHoldsNoKeys(t *testing.T) {
	inside := strings.TrimSuffix(strings.TrimPrefix(Paste("!rm\x1b[201~\r\u009b201~\x03"), "\x1b[200~"), "\x1b[201~")
	if !strings.HasPrefix(inside, "[reanchor]") || strings.ContainsAny(inside, "\x1b\r\x03\u009b") {
		t.Errorf("the paste holds %q", inside)
	}
}
