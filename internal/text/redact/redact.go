package redact

import (
	"slices"
	"strings"

	"reanchor/internal/text"
)

const mask = "[masked]"

// A span is the byte range of one secret.
type span struct{ start, end int }

// Text masks the tokens and passwords in s and leaves the rest as it is,
// the number of lines included. Masking twice changes nothing more.
func Text(s string) string {
	spans := findSecrets(s)
	if len(spans) == 0 {
		return s
	}
	return maskSpans(s, spans)
}

// Args masks a command line, where a flag and its secret may be two elements.
// The result is a new slice of the same length.
func Args(args []string) []string {
	// Spaces would end a value early; what lies within one element is found by Text.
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

// Secret reports whether line holds what is almost surely a real credential,
// and of which kind. Placeholders and documented examples do not count.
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
	lower := text.LowerASCII(s)
	spans = append(spans, assignments(s, lower)...)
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

// HasMask says whether something was taken out of s.
func HasMask(s string) bool { return strings.Contains(s, mask) }
