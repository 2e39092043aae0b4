package redact

import (
	"strings"

	"reanchor/internal/text"
)

// This file has the forms in which only blanks and words separate a secret from its name.

// afterBlank reads `ENV DB_PASSWORD x`, `requirepass x`, `#define API_KEY "x"` and SQL's `PASSWORD 'x'`.
func (n secretName) afterBlank(s string) (span, bool) {
	start := skip(s, n.end, isBlank)
	if start == n.end || n.hint == hintWeak || strings.HasPrefix(s[start:], "`") {
		return span{}, false
	}
	if n.isCommonNoun() {
		n = n.withWeakHint()
	}
	window := s[:min(len(s), start+maxValue)]
	value, quoted := valueAt(window, start)
	isSet := n.followsSetter(s)
	if quoted && isSet {
		return n.literal(s, start)
	} else if quoted {
		return n.literalWord(s, start)
	}
	written := s[value.start:value.end]
	if isPlaceholder(written) || n.isQuantity(written) || isCommonWord(written) || isCall(written) || strings.IndexByte("=:-[(*/<", written[0]) >= 0 {
		return span{}, false
	}
	if isSet && endsLine(s, value.end) {
		return value, n.hint > hintWeak || looksGenerated(written)
	}
	written = strings.TrimRight(written, ".,)")
	value.end = value.start + len(written)
	isDirective := startsLine(s, n.start) && endsLine(s, value.end) && n.hint == hintPassword
	if isDirective && text.InList(n.word, "requirepass masterauth", ' ') {
		return value, true
	}
	return value, isDirective && isMixed(written) && !isCode(written, false, n.hint) || all(written, isName) && looksGenerated(written)
}

// followsSetter reports whether the name is that of a variable which a command sets, perhaps with an option between.
func (n secretName) followsSetter(s string) bool {
	word, start := wordBefore(s, n.start)
	hasOption := strings.HasPrefix(word, "-")
	if hasOption {
		word, start = wordBefore(s, start)
	}
	isSetter := text.InList(word, "setenv setx define fastcgi_param", ' ') || s[start:start+len(word)] == "ENV" || word == "set" && hasOption
	return isSetter && !some(n.word, isLower)
}

// isWriters reports whether "my" or "our" comes shortly before the name.
func (n secretName) isWriters(s string) bool {
	const maxWords = 4
	at := n.start
	for range maxWords {
		word, start := wordBefore(s, at)
		if word == "my" || word == "our" {
			return true
		}
		at = start
	}
	return false
}

// inSentence reads "the password is x" and "the API key for staging: x". A word without a digit may be any adjective,
// so it counts only in quotes.
func (n secretName) inSentence(s string) (span, bool) {
	const maxWords = 5
	if n.isCommonNoun() && !n.isWriters(s) {
		n = n.withWeakHint()
	}
	at, found := after(s, n.end, " is: ", " is ")
	if next, hasPhrase := after(s, n.end, " for ", " FOR ", " of ", " to "); hasPhrase {
		at = next
		for words := 0; !found && words < maxWords; words++ {
			at = skip(s[:min(len(s), at+maxValue)], at, func(c byte) bool { return c > ' ' && c != ':' })
			at, found = after(s, at, " is: ", " is ", ": ", " = ")
			if !found {
				at, _ = after(s, at, " ")
			}
		}
	}
	if !found {
		return span{}, false
	}
	if value, isSecret := n.literalWord(s, at); isSecret {
		return value, s[at] != '`' || isMixed(s[value.start:value.end]) // Backticks are for code.
	}
	word := strings.TrimRight(s[at:skip(s[:min(len(s), at+maxValue)], at, func(c byte) bool { return c > ' ' && !isQuote(c) })], ".,;)")
	return span{at, at + len(word)}, isMixed(word) && n.isSecretLiteral(word) && !isCode(word, true, n.hint) && !strings.Contains(word, "/")
}
