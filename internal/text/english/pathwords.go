package english

import (
	"strings"
	"unicode"
)

// PathWords returns the words of the person's own text that could be paths, each once and cleaned as in a PathRule.
// A word such as "a.go:12" or "billing's" is returned without its ending.
func PathWords(message string) (words []string) {
	seen := map[string]bool{"": true}
	add := func(word string) {
		if !seen[word] && !is(word, functionWords) && strings.Trim(word, "•,;:().?\n") != "" {
			seen[word], words = true, append(words, word)
		}
	}
	separates := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("`\"“”<>=", r) }
	for _, piece := range Pieces(withFlatLists(message)) {
		if piece.Pasted {
			continue
		}
		for _, t := range tokenizePaths(strings.Join(unmarkedLines(piece.Text), "\n")) {
			// A quotation may be one name with spaces, or a command with a path in it.
			if strings.HasPrefix(t.text, quoteMark) && !strings.Contains(t.text, "\n") {
				add(cleanPath(t.text))
			}
			for word := range strings.FieldsFuncSeq(strings.Replace(strings.TrimPrefix(t.text, "["), "](", " ", 1), separates) {
				word, _, _ = strings.Cut(word, ":")
				word, _, _ = strings.Cut(word, "#")
				add(cleanPath(strings.TrimSuffix(strings.TrimRight(word, ".,;"), "'s")))
			}
		}
	}
	return words
}
