package text

import (
	"slices"
	"strings"
	"unicode"
)

// NamesWaiting reports whether the name of a program or a tool says that it waits, as wait-for-it.sh and waitForBuild do.
func NamesWaiting(name string) bool {
	var spaced strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) || !unicode.IsLetter(r) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return slices.ContainsFunc(strings.Fields(spaced.String()), func(word string) bool {
		return InList(word, "sleep wait await watch poll", ' ')
	})
}
