package english

import (
	"slices"
	"strings"
	"unicode"
)

// Rules returns the typed sentences of a message that state a rule, such as "never push".
func Rules(message string) (rules []string) {
	for _, piece := range Pieces(message) {
		if !piece.Pasted {
			rules = append(rules, slices.DeleteFunc(Sentences(piece.Text), func(sentence string) bool { return !isRule(sentence) })...)
		}
	}
	return rules
}

func isRule(sentence string) bool {
	const subjects = "i we they it that this which tests"
	words := Words(sentence)
	if isQuestion(sentence) {
		return false
	}
	for i, word := range words {
		before, after := words[:i], words[i+1:]
		forbids := is(word, "don't dont never") || word == "do" && startsWith(after, "not")
		switch {
		case forbids && (!endsWith(before, subjects) || hasAny(after[:min(len(after), 2)], "want use allow")),
			word == "always" && !endsWith(before, subjects+" is are not"),
			is(word, "must mustn't shouldn't forbidden rule rules"),
			word == "should" && startsWith(after, "not"),
			word == "now" && endsWith(before, "from"):
			return true
		}
	}
	words = without(words, "please also and but just")
	return startsWith(words, "avoid keep leave only remember important") && !BareContinue(sentence) ||
		startsWith(words, "no") && !strings.Contains(sentence, ",") && len(words) > 1
}

// Sentences splits text at line ends, and at the marks that end a sentence.
func Sentences(s string) []string {
	var sentences []string
	start := 0
	for i := range len(s) {
		ends := s[i] == '\n' || i+1 == len(s) || strings.IndexByte(".!?", s[i]) >= 0 && s[i+1] == ' '
		if !ends {
			continue
		}
		if sentence := strings.TrimSpace(s[start : i+1]); sentence != "" {
			sentences = append(sentences, sentence)
		}
		start = i + 1
	}
	return sentences
}

// Words returns the words of s in lower case, with ASCII apostrophes.
func Words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(strings.ReplaceAll(s, "’", "'")), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '\''
	})
}

func isQuestion(sentence string) bool {
	return strings.HasSuffix(sentence, "?") || strings.HasSuffix(sentence, "？")
}
