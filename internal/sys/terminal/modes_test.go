package terminal

import (
	"bytes"
	"strings"
	"testing"
)

func TestUndo(t *testing.T) {
	for output, want := range map[string]string{
		"plain ✳ text [?1049h":                 "",
		"\x1b[?1049h\x1b[?1049l":               "",
		"\x1b[?1049h":                          "\x1b[?1049l",
		"\x1b[?47h":                            "\x1b[?47l",
		"\x1b[?1000;1006;1004;2004h":           "\x1b[?1000l\x1b[?1006l\x1b[?1004l\x1b[?2004l",
		"\x1b[?7;25l":                          "\x1b[?7h\x1b[?25h",
		"\x1b[?2026h\x1b[3":                    "\x18\x1b[?2026l",
		"\x1b]0;title":                         "\x18",
		"\x1b]0;title\a\x1b]8;;\x1b\\":         "",
		"\x1b[2;20r":                           "\x1b7\x1b[r\x1b8",
		"\x1b[2;20r\x1b[r":                     "",
		"\x1b[>4;2m":                           "\x1b[>4m",
		"\x1b[>4;2m\x1b[>4m":                   "",
		"\x1b[>1u\x1b[>5u":                     "\x1b[<2u",
		"\x1b[>1u\x1b[<u\x1b[<u\x1b[?u\x1b[u":  "",
		"\x1b[=1;1u":                           "\x1b[=0u",
		"\x1b[>1u\x1b[?1049h\x1b[>7u":          "\x1b[<1u\x1b[?1049l\x1b[<1u",
		"\x1b[31m":                             "\x1b[m",
		"\x1b[38;2;0;0;0m\x1b[1m\x1b[22m":      "\x1b[m",
		"\x1b[38;5;0m\x1b[1m\x1b[22m\x1b[39m":  "",
		"\x1b[1;31mx\x1b[0m\x1b[4:3m\x1b[4:0m": "",
		"\x1b[5 q\x1b=":                        "\x1b>\x1b[0 q",
		"\x1b[?1049h\x1b[?25l\x1bc":            "",
		"\x1b[?2004$p\x1b(B":                   "",
		"\x1b[?" + strings.Repeat("1;", maxSequence) + "h": "",
	} {
		for split := range len(output) {
			var m modes
			m.track([]byte(output[:split]))
			m.track([]byte(output[split:]))
			if got := m.undo(); got != want {
				t.Errorf("%q split at %d: undo is %q, want %q", output, split, got, want)
			}
		}
	}
}

func FuzzUndoLeavesNothingAndRedoBringsItBack(f *testing.F) {
	f.Add([]byte("\x1b[>1u\x1b[?1049h\x1b[=3u\x1b[>7u\x1b[?1;7;1003h\x1b[>4;2m\x1b=\x1b[1m\x1b["))
	f.Fuzz(func(t *testing.T, output []byte) {
		var m modes
		m.track(output)
		redo := m.redo()
		m.track([]byte(m.undo()))
		if left := m.undo(); left != "" {
			t.Fatalf("left to undo: %q", left)
		}
		m.track([]byte(redo))
		if m.redo() != redo {
			t.Fatalf("after %q the modes are %q", redo, m.redo())
		}
	})
}

func BenchmarkTrack(b *testing.B) {
	for name, line := range map[string]string{
		"plain":    "an ordinary line of a build's log, without any colour\r\n",
		"coloured": "\x1b[12;1H\x1b[38;2;215;119;87ma line of a full-screen program\x1b[39m\x1b[K",
	} {
		b.Run(name, func(b *testing.B) {
			output := bytes.Repeat([]byte(line), 500)
			b.SetBytes(int64(len(output)))
			var m modes
			for b.Loop() {
				m.track(output)
			}
		})
	}
}
