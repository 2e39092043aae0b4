package recent

import (
	"path"
	"strings"
	"unicode"

	"reanchor/internal/text"
)

// Details returns the exact names in a text that a summary tends to drop: paths, compound identifiers, hashes, URLs
// and #numbers. Each is listed once.
func Details(s string) (details []string) {
	const shortest, longest = 6, 160
	seen := map[string]bool{}
	add := func(detail string) {
		if len(detail) <= longest && !seen[detail] {
			seen[detail], details = true, append(details, detail)
		}
	}
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`<>()[]{}|\\,;", r) }
	for word := range strings.FieldsFuncSeq(withoutEscapes(s), isSeparator) {
		if at := strings.Index(word, "http"); at >= 0 && isURL(word[at:]) {
			add(strings.TrimRight(word[at:], ".:!?*"))
			continue
		}
		for token := range strings.FieldsFuncSeq(word, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("./-@~#", r) }) {
			token = strings.TrimPrefix(strings.TrimRight(token, "./-"), "./")
			if isNumber(token) || len(token) >= shortest && isPath(token) {
				add(token)
				continue
			}
			for name := range strings.FieldsFuncSeq(token, func(r rune) bool { return !isWordRune(r) && r != '-' }) {
				if len(name) >= shortest && (isHash(name) || isCompound(name)) {
					add(name)
				}
			}
		}
	}
	return details
}

// withoutEscapes keeps the letter of \n, \t or \b from joining the next name.
func withoutEscapes(s string) string {
	for _, escape := range []string{`\n`, `\t`, `\b`} {
		s = strings.ReplaceAll(s, escape, " ")
	}
	return s
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func isReference(detail string) bool { return isURL(detail) || isNumber(detail) || isHash(detail) }

func isURL(s string) bool { return strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "http://") }

func isNumber(s string) bool {
	return len(s) > 2 && s[0] == '#' && strings.Trim(s[1:], "0123456789") == ""
}

func isHash(s string) bool {
	return len(s) >= 7 && strings.Trim(s, "0123456789abcdef-") == "" && strings.ContainsAny(s, "abcdef") && strings.ContainsAny(s, "0123456789")
}

// isPath also accepts a branch, and a file's bare name.
func isPath(s string) bool {
	isCommon := strings.HasPrefix(s, "/dev/") || strings.HasPrefix(s, "-") || strings.HasPrefix(s, "//")
	return !isCommon && strings.ContainsFunc(s, unicode.IsLetter) && (strings.Contains(s, "/") || isFile(s))
}

// isFile goes by the extension, because "user.name" and "os.path" are not files.
func isFile(s string) bool {
	const extensions = "c cc cfg conf cpp cs css csv dart env ex exs go gradle h hpp html ini ipynb java js json jsonl jsx kt lock log lua md mdx " +
		"mjs mod php proto py rb rs rst scala scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml zig"
	extension := strings.TrimPrefix(path.Ext(s), ".")
	return extension != "" && text.InList(extension, extensions, ' ')
}

// isCompound recognizes camelCase, snake_case and kebab-case, but not a flag.
func isCompound(s string) bool {
	if s[0] == '-' || !strings.ContainsFunc(s, unicode.IsLetter) {
		return false
	}
	if strings.ContainsAny(strings.Trim(s, "_-"), "_-") {
		return true
	}
	afterLower := false
	for _, r := range s {
		if afterLower && unicode.IsUpper(r) {
			return true
		}
		afterLower = unicode.IsLower(r) || unicode.IsDigit(r)
	}
	return false
}
