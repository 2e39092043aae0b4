package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = 0x1b

// Plain returns s as valid UTF-8 without escape sequences, control characters
// or the invisible ones that reorder or hide text. Newlines and tabs stay.
func Plain(s string) string {
	if all(s, func(c byte) bool { return ' ' <= c && c <= '~' || c == '\n' || c == '\t' }) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == escape:
			size = sequenceLength(s[i:])
		case r == '\n' || r == '\t' || !isInvisible(r):
			out.WriteRune(r)
		}
		i += size
	}
	return out.String()
}

// Line is Plain on one line: a newline is shown as \n.
func Line(s string) string {
	return strings.ReplaceAll(Plain(s), "\n", `\n`)
}

// isInvisible spares the zero-width joiners, which emoji and several scripts need.
func isInvisible(r rune) bool {
	const firstTag, lastTag = 0xe0000, 0xe007f
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || firstTag <= r && r <= lastTag ||
		r == '\u200b' || r == '\u2028' || r == '\u2029' || r == '\u2060' || r == '\ufeff'
}

// sequenceLength measures the escape sequence that starts s.
// One that is never finished ends with its line.
func sequenceLength(s string) int {
	if len(s) < 2 {
		return len(s)
	}
	var i int
	switch s[1] {
	case ']', 'P', 'X', '^', '_':
		// The terminator is BEL or ESC \, and each is stripped in its own right.
		return skip(s, 2, func(c byte) bool { return c != '\a' && c != escape && c != '\n' })
	case '[':
		i = skip(s, 2, func(c byte) bool { return ' ' <= c && c <= '?' })
	default:
		i = skip(s, 1, func(c byte) bool { return ' ' <= c && c <= '/' })
	}
	if i < len(s) && '0' <= s[i] && s[i] <= '~' {
		i++
	}
	return i
}
