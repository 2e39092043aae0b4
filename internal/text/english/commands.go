package english

import (
	"slices"
	"strings"
)

// Commands returns the pieces of a message that may be a command line which the person wants run: code in backticks,
// and the words after "run", "with", "using" or a colon. Those that follow a negation are left out.
func Commands(message string) (found []string) {
	const maxCommand = 300 // bytes
	pieces := strings.Split(withoutAttachments(message), "`")
	for i := 1; i < len(pieces); i += 2 {
		code := strings.TrimSpace(pieces[i])
		if language, rest, isBlock := strings.Cut(code, "\n"); isBlock && is(language, "sh bash shell console") {
			code = rest
		}
		before := pieces[i-1][strings.LastIndexAny(pieces[i-1], ".,;\n")+1:]
		if code != "" && !strings.Contains(code, "\n") && !isNegated(before) {
			found = append(found, code)
		}
	}
	for _, line := range TypedLines(message) {
		words := strings.Fields(line[:min(len(line), 10*maxCommand)])
		for i, word := range words {
			if (is(word, "run with using") || strings.HasSuffix(word, ":")) && !isNegated(strings.Join(words[max(i-2, 0):i], " ")) {
				found = append(found, commandAt(words[i+1:]))
			}
		}
	}
	return slices.DeleteFunc(found, func(command string) bool { return command == "" || len(command) > maxCommand })
}

func isNegated(words string) bool {
	return hasAny(Words(words), "don't dont not never avoid skip instead")
}

// commandAt returns the words up to the first that belongs to the sentence again.
func commandAt(words []string) string {
	var command []string
	for _, word := range words {
		if is(word, prepositions+" "+conditions+" "+adverbs+" the and then or but so it - —") || strings.ContainsAny(word[:1], "(`") {
			break
		}
		trimmed := strings.TrimRight(word, ",;!?")
		isPath := trimmed == "." || strings.HasSuffix(trimmed, "/...")
		if !isPath {
			trimmed = strings.TrimSuffix(trimmed, ".")
		}
		command = append(command, trimmed)
		if trimmed != word {
			break
		}
	}
	return strings.Join(command, " ")
}
