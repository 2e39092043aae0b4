package redact

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"reanchor/internal/text"
)

const mask = "[masked]"

// A span is the byte range of one secret.
type span struct{ start, end int }

// Text masks the tokens and passwords in s. It keeps the number of lines, and is idempotent.
func Text(s string) string {
	spans := findSecrets(s)
	if len(spans) == 0 {
		return s
	}
	return maskSpans(s, spans)
}

// Notifier masks a target of notifications. There, each part of a URL that looks like a token is taken for one.
func Notifier(target string) string { return Text(maskSpans(target, urlSecrets(target, true))) }

// Args masks a command line, where a flag and its secret may be two elements.
// The result is a new slice of the same length.
func Args(args []string) []string {
	// Spaces would end a value early, so replace them. Text finds the secrets within one element.
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = strings.Map(func(r rune) rune {
			if r <= ' ' || strings.ContainsRune("\"'`;&|", r) {
				return '_'
			}
			return r
		}, strings.ToValidUTF8(arg, "_"))
	}
	spans := findSecrets(strings.Join(words, " "))
	masked, start := slices.Clone(args), 0
	for i, word := range words {
		end := start + len(word)
		name, _, assigns := strings.Cut(args[i], "=")
		script := i > 0 && slices.Contains([]string{"-c", "-lc", "-ec", "-ic"}, args[i-1])
		for _, sp := range spans {
			switch {
			case script || sp.end != end || sp.start < start:
			case sp.start == start:
				masked[i] = mask
			case assigns && sp.start == start+len(name)+1 && !strings.ContainsAny(name, " \t\n"):
				masked[i] = name + "=" + mask
			case word == args[i]:
				masked[i] = word[:sp.start-start] + mask
			}
		}
		masked[i] = Text(masked[i])
		start = end + 1
	}
	return masked
}

// Secret returns the kind of credential that line almost certainly holds. Placeholders and documented examples
// do not count.
func Secret(line string) (kind string, found bool) {
	if opensKey(line) {
		return "private key", true
	}
	for _, t := range providerTokens(line) {
		if t.kind != kindJWT && looksReal(line[t.start:t.end]) {
			return t.kind, true
		}
	}
	return "", false
}

func findSecrets(s string) []span {
	spans := privateKeys(s)
	for _, t := range providerTokens(s) {
		spans = append(spans, t.span)
	}
	spans = append(spans, prefixedTokens(s)...)
	lower := text.LowerASCII(s)
	spans = append(spans, namedSecrets(s, lower)...)
	spans = append(spans, urlSecrets(s, false)...)
	return append(spans, patternMatches(s, lower)...)
}

// maskSpans replaces the spans, which may overlap, with the mask.
func maskSpans(s string, spans []span) string {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for i, sp := range spans {
		if i == 0 || sp.start > done {
			out.WriteString(s[done:sp.start])
			out.WriteString(mask)
		}
		done = max(done, sp.end)
	}
	out.WriteString(s[done:])
	return out.String()
}

func HasMask(s string) bool { return strings.Contains(s, mask) }

// Masked masks s and shortens it to limit bytes. It masks before the final cut, because half of a secret would
// not be recognized.
func Masked(s string, limit int) string {
	const margin = 16 << 10
	if len(s) <= limit+2*margin {
		return text.Ends(Text(s), limit)
	}
	keep := limit/2 - 32
	head := text.Head(Text(text.Head(s, keep+margin)), keep)
	tail := text.Tail(Text(text.Tail(s, keep+margin)), keep)
	return fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", head, len(s)-len(head)-len(tail), tail)
}

// Sanitize makes untrusted text safe to quote. It removes control sequences and secrets, and breaks up very
// long runs of backticks and the tag that agents use for their own instructions.
func Sanitize(s string) string {
	const longRun = "````````````"
	s = strings.Trim(Text(Plain(s)), "\n")
	s = strings.ReplaceAll(s, longRun, longRun[1:]+"'")
	return strings.ReplaceAll(s, "system-reminder>", "system-reminder›")
}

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

// isInvisible excludes the zero-width joiners, which emoji and several scripts need.
func isInvisible(r rune) bool {
	const firstTag, lastTag = 0xe0000, 0xe007f
	switch r {
	case '\u200b', '\u2028', '\u2029', '\u2060', '\ufeff':
		return true
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || firstTag <= r && r <= lastTag
}

// sequenceLength returns the length of the escape sequence that starts s. An unfinished one ends with its line.
func sequenceLength(s string) int {
	if len(s) < 2 {
		return len(s)
	}
	var i int
	switch s[1] {
	case ']', 'P', 'X', '^', '_':
		// The terminator, BEL or ESC \, is stripped separately.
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
