package shell

import (
	"strings"
	"unicode"
)

// Join quotes args so that a POSIX shell reads them back unchanged.
func Join(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		assignment := i == 0 && strings.Contains(arg, "=")
		if arg == "" || assignment || strings.ContainsFunc(arg, needsQuoting) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		quoted[i] = arg
	}
	return strings.Join(quoted, " ")
}

func needsQuoting(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=./:,@%", r)
}
