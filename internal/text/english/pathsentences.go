package english

import (
	"slices"
	"strings"
)

// pathSentence is a sentence in the tokens of tokenizePaths, and as it was typed.
type pathSentence struct {
	words []string
	text  string
}

// pathSentences splits the person's own text. An item of a list begins with the lead-in or heading of that list, so
// that "Do not touch:" and "- billing/" are one sentence. A paragraph after a lead-in such as "It printed:" is left out.
func pathSentences(message string) (sentences []pathSentence) {
	typed := strings.Join(unmarkedLines(withFlatLists(message)), "\n") + "\n"
	var leadIn pathSentence
	afterLeadIn := false
	for _, line := range splitTokens(tokenizePaths(typed), "\n") {
		line = line[:len(line)-1]
		if len(line) == 0 {
			if !afterLeadIn {
				leadIn = pathSentence{}
			}
			continue
		}
		afterLeadIn = false
		if line[0].text == "•" {
			line = line[1:]
		} else if isReport(leadIn.words) {
			continue
		} else if len(line) > 1 {
			leadIn = pathSentence{}
		}
		for i, tokens := range splitTokens(line, ". ?") {
			s := pathSentence{text: typed[tokens[0].start:tokens[len(tokens)-1].end]}
			for _, t := range tokens {
				s.words = append(s.words, t.text)
			}
			s.words = without(s.words, ". \n")
			switch {
			case len(s.words) > maxSentence:
			case startsWith(s.words, "# ## ### ####"):
				leadIn, afterLeadIn = pathSentence{append(without(s.words[1:], ":"), ":"), s.text}, true
			case endsWith(s.words, ":"):
				leadIn, afterLeadIn, sentences = s, true, append(sentences, s)
			case len(leadIn.words) > 0 && (i == 0 || isReport(leadIn.words)):
				sentences = append(sentences, pathSentence{slices.Concat(leadIn.words, s.words), leadIn.text + " " + s.text})
			default:
				sentences = append(sentences, s)
			}
		}
	}
	return sentences
}

// splitTokens splits after each of the marks, unless the sentence plainly goes on, as in a wrapped line or in
// "Don't touch it. Unless you must."
func splitTokens(tokens []token, marks string) (parts [][]token) {
	start := 0
	for i, t := range tokens {
		isLast := i == len(tokens)-1
		goesOn := !isLast && i > start && (is(tokens[i+1].text, "unless except until") ||
			t.text == "\n" && !is(tokens[i+1].text, "• \n") && is(tokens[i-1].text, ", and or the"))
		if isLast || is(t.text, marks) && !goesOn {
			parts, start = append(parts, tokens[start:i+1]), i+1
		}
	}
	return parts
}

// withFlatLists removes the indentation of nested list items, which would otherwise pass for code.
func withFlatLists(message string) string {
	var flat strings.Builder
	inList := false
	for line := range strings.Lines(message) {
		trimmed := strings.TrimLeft(line, " \t")
		mark, _, _ := strings.Cut(trimmed, " ")
		inList = isBulletOrItemNumber(mark) && (inList || !isIndented(line))
		if inList {
			line = trimmed
		}
		flat.WriteString(line)
	}
	return flat.String()
}

// isReport recognizes a lead-in to someone else's words.
func isReport(leadIn []string) bool {
	return settingAfter(leadIn) == reported && !startsWith(leadIn, "fix")
}
