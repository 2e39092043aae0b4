package english

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word, a quotation or a mark, with its place in the text.
type token struct {
	text       string
	start, end int
}

// tokenizePaths is like tokenize, but leaves globs and paths as they were typed. Its marks are , ; : ( ) . ? and "\n".
// A dash is a ";", and the mark of a list item is a "•".
func tokenizePaths(s string) (tokens []token) {
	emphasis := "" // the stars that will close the open emphasis
	for rest := s; ; {
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
		if rest == "" {
			return tokens
		}
		start := len(s) - len(rest)
		if stars := openingStars(rest); stars != "" && emphasis == "" {
			emphasis, rest = stars, rest[len(stars):]
		}
		var words []string
		if quotation, after, found := cutQuotation(rest); found {
			words, rest = []string{quoteMark + quotation}, after
		} else {
			word := firstWord(rest)
			words, rest = splitPathMarks(word, emphasis), rest[len(word):]
			if word == "\n" || strings.Contains(word, emphasis) {
				emphasis = ""
			}
			if (len(tokens) == 0 || tokens[len(tokens)-1].text == "\n") && isBulletOrItemNumber(word) {
				words = []string{"•"}
			}
		}
		for _, word := range words {
			tokens = append(tokens, token{word, start, len(s) - len(rest)})
		}
	}
}

// openingStars returns the stars that begin an emphasis, but not those that begin "*.lock" or "**/gen".
func openingStars(s string) string {
	rest := strings.TrimLeft(s, "*")
	stars := s[:len(s)-len(rest)]
	next, _ := utf8.DecodeRuneInString(rest)
	if unicode.IsLetter(next) || next == '`' || len(stars) > 1 && (next == '.' || next == '@') {
		return stars
	}
	return ""
}

// firstWord returns the word or the mark that s begins with. A comma between braces belongs to a glob.
func firstWord(s string) string {
	inBraces := false
	for i, r := range s {
		inBraces = r == '{' || inBraces && r != '}'
		if i == 0 && strings.ContainsRune("\n,;—(", r) {
			return string(r)
		}
		if unicode.IsSpace(r) || r == ';' || r == '—' || r == ',' && !inBraces {
			return s[:i]
		}
	}
	return s
}

// splitPathMarks separates a word from the marks and the end of an emphasis that follow it.
func splitPathMarks(typed, emphasis string) []string {
	const closing = ".!?？:)…"
	switch {
	case is(typed, "— – - --"):
		return []string{";"}
	case is(typed, "& +"):
		return []string{"and"}
	case is(typed, "and/or /"):
		return []string{"or"}
	case strings.Contains(typed, "/") && len(without(strings.Split(typed, "/"), "touch modify change edit alter update delete")) == 0:
		return strings.Fields(strings.ReplaceAll(typed, "/", " or "))
	}
	word := strings.TrimRight(strings.TrimSuffix(strings.TrimRight(typed, closing), emphasis), closing)
	words, marks := []string{strings.ReplaceAll(word, "’", "'")}, typed[len(word):]
	if strings.Contains(marks, ")") {
		words = append(words, ")")
	}
	switch {
	case strings.ContainsAny(marks, "?？"):
		words = append(words, "?")
	case strings.ContainsAny(marks, ".!…"):
		words = append(words, ".")
	case strings.Contains(marks, ":"):
		words = append(words, ":")
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

// cleanPath removes the quotes from a token, and the @ with which agents' prompts mention a file.
func cleanPath(word string) string {
	return strings.TrimPrefix(strings.TrimPrefix(word, quoteMark), "@")
}
