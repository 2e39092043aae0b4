package terminal

import (
	"strings"
	"testing"
)

func TestDetachKey(t *testing.T) {
	// A | separates two reads.
	for _, c := range []struct {
		name, typed, passed string
		pressed             bool
	}{
		{`ctrl-\`, "ab\x1ccd", "ab", true},
		{`Ctrl+]`, "\x1c\x1d", "\x1c", true},
		{`ctrl-\`, "a\x1b[92;5u", "a", true},
		{`ctrl-\`, "a\x1b[9|2;|133:1u", "a", true},
		{`ctrl-\`, "\x1b[27;5;92~", "", true},
		{`ctrl-q`, "\x1b[1081::113;5u", "", true},
		{`ctrl-^`, "\x1b[54:94;6u", "", true},
		{`ctrl-\`, "\x1b[92;5:3u\x1b[92;7u\x1b[92u", "\x1b[92;5:3u\x1b[92;7u\x1b[92u", false},
		{`ctrl-\`, "\x1b|[20|0~\x1c\x1b[92;5u\x1b[201|~\x1c", "\x1b[200~\x1c\x1b[92;5u\x1b[201~", true},
		{`ctrl-\`, "\x1b", "\x1b", false},
		{`ctrl-\`, "\x1b[1|;5A", "\x1b[1;5A", false},
		{`none`, "\x00\x1c", "\x00\x1c", false},
	} {
		key, err := ParseDetachKey(c.name)
		if err != nil {
			t.Fatal(err)
		}
		var passed, keys []byte
		var pressed bool
		for piece := range strings.SplitSeq(c.typed, "|") {
			keys, pressed = key.Filter([]byte(piece))
			passed = append(passed, keys...)
		}
		if string(passed) != c.passed || pressed != c.pressed {
			t.Errorf("%s in %q: passed %q, pressed %v", c.name, c.typed, passed, pressed)
		}
	}
	for _, name := range []string{"", "q", "ctrl-", "ctrl-m", "ctrl-[", "ctrl-ab", "alt-x"} {
		if _, err := ParseDetachKey(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
