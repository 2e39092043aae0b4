package english

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"reanchor/internal/text"
)

// quoteMark begins a token that was in quotes. Such a token can be a name or a command, but never a verb.
const quoteMark = "`"

// tokenize splits text into words, quotations and the marks , : . ? and "\n". A name such as a.txt stays whole.
func tokenize(rest string) (tokens []string) {
	for {
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) || r == '*' })
		if rest == "" {
			return tokens
		}
		if inside, opened := strings.CutPrefix(rest, "("); opened {
			if _, forbids := cutPhrase(Words(text.Head(inside, 12)), "don't|dont|never|but,do not"); forbids {
				tokens = append(tokens, ",")
			}
			rest = inside
			continue
		}
		if quotation, after, found := cutQuotation(rest); found {
			tokens, rest = append(tokens, quoteMark+quotation), after
			continue
		}
		end := strings.IndexFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;—<", r) })
		switch {
		case end < 0:
			end = len(rest)
		case end == 0:
			_, end = utf8.DecodeRuneInString(rest)
		}
		tokens, rest = append(tokens, splitMark(rest[:end])...), rest[end:]
	}
}

// cutQuotation cuts the quotation that s begins with. One that is not closed ends with its line, unless its mark may
// be an apostrophe.
func cutQuotation(s string) (quotation, rest string, found bool) {
	const maxQuotation = 4000
	for _, marks := range [][2]string{{`"`, `"`}, {"“", "”"}, {"`", "`"}, {"'", "'"}, {"‘", "’"}} {
		inside, opened := strings.CutPrefix(s, marks[0])
		if !opened {
			continue
		}
		end := strings.Index(text.Head(inside, maxQuotation), marks[1])
		if end >= 0 {
			quotation, rest = inside[:end], inside[end+len(marks[1]):]
		} else {
			quotation, _, _ = strings.Cut(text.Head(inside, maxQuotation), "\n")
			rest = inside[len(quotation):]
		}
		next, _ := utf8.DecodeRuneInString(rest)
		return quotation, rest, marks[0] != "'" || end >= 0 && !unicode.IsLetter(next)
	}
	return "", "", false
}

// splitMark separates a word from the mark that follows it.
func splitMark(token string) []string {
	switch token {
	case ",", ";", "<", "—", "-", "–":
		return []string{","}
	case "&", "&&", "+":
		return []string{"and"}
	}
	word := strings.TrimRight(token, ".!?？:)*")
	tokens, marks := []string{strings.ReplaceAll(word, "’", "'")}, token[len(word):]
	if first, second, found := strings.Cut(word, "/"); found && is(first, "commit push") && is(second, "push deploy pr") {
		tokens = []string{first, "and", second}
	}
	switch {
	case strings.ContainsAny(marks, "?？"):
		tokens = append(tokens, "?")
	case strings.ContainsAny(marks, ".!"):
		tokens = append(tokens, ".")
	case strings.Contains(marks, ":"):
		tokens = append(tokens, ":")
	}
	return slices.DeleteFunc(tokens, func(t string) bool { return t == "" })
}

// is reports whether a word, in any letter case, is in a list separated by spaces.
func is(word, list string) bool { return text.InList(strings.ToLower(word), list, ' ') }

func indexOfAny(words []string, list string) int {
	return slices.IndexFunc(words, func(word string) bool { return is(word, list) })
}

func hasAny(words []string, list string) bool { return indexOfAny(words, list) >= 0 }

func startsWith(words []string, list string) bool { return len(words) > 0 && is(words[0], list) }

func endsWith(words []string, list string) bool {
	return len(words) > 0 && is(words[len(words)-1], list)
}

func without(words []string, list string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return is(word, list) })
}

// hasPair reports whether a word of the first list is directly followed by one of the second.
func hasPair(words []string, first, second string) bool {
	for i, word := range words {
		if is(word, first) && startsWith(words[i+1:], second) {
			return true
		}
	}
	return false
}

// cutPhrase removes the first of the phrases that words begin with. Commas separate the phrases, and "|" the choices
// for one word.
func cutPhrase(words []string, phrases string) (rest []string, found bool) {
	for phrase := range strings.SplitSeq(phrases, ",") {
		rest, found = words, true
		for choices := range strings.SplitSeq(phrase, " ") {
			found = len(rest) > 0 && text.InList(strings.ToLower(rest[0]), choices, '|')
			if !found {
				break
			}
			rest = rest[1:]
		}
		if found {
			return rest, true
		}
	}
	return words, false
}

// isName recognizes a word that cannot be plain English: a quotation, a path, a number or an identifier.
func isName(word string) bool { return strings.ContainsAny(word, quoteMark+"./_-#0123456789") }
