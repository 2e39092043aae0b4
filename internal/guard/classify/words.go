package classify

import (
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
)

// targetText is a word as a target has it. Of a URL only the host is kept, since the rest may be secret.
func targetText(w shell.Word) string {
	switch {
	case strings.Contains(w.Text, "://"):
		return hostOf(w)
	case w.Dynamic:
		return unknown
	}
	return w.Text
}

func targetTexts(words []shell.Word) []string {
	list := make([]string, len(words))
	for i, w := range words {
		list[i] = targetText(w)
	}
	return list
}

func joinWords(words []shell.Word) string { return strings.Join(shell.Texts(words), " ") }

func splitWords(text string) (words []shell.Word) {
	for field := range strings.FieldsSeq(text) {
		words = append(words, shell.Word{Text: field, Dynamic: strings.ContainsAny(field, "$`")})
	}
	return words
}

// argsAfter is what follows the first of the arguments that is among names.
func argsAfter(args []shell.Word, names string) []shell.Word {
	if i := slices.IndexFunc(args, func(w shell.Word) bool { return shell.InList(w.Text, names) }); i >= 0 {
		return args[i+1:]
	}
	return nil
}

func anyInList(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return shell.InList(word, list) })
}
