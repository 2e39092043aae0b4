package redact

import (
	"slices"
	"strings"

	"reanchor/internal/text"
)

// maxValue bounds how much of a value is examined, so that one long line costs linear time.
const maxValue = 4096

// valueAt returns the extent of the shell-like word at i, without its quotes.
// The quotes may be escaped, as in JSON inside a string.
func valueAt(s string, i int) (value span, quoted bool) {
	for _, quote := range []string{`"`, `'`, "`", `\"`} {
		if !strings.HasPrefix(s[i:], quote) {
			continue
		}
		start := i + len(quote)
		end := start
		for end < len(s) && s[end] != '\n' && s[end] != '\r' && !strings.HasPrefix(s[end:], quote) {
			if quote == `"` && (strings.HasPrefix(s[end:], `\"`) || strings.HasPrefix(s[end:], `\\`)) {
				end++
			}
			end++
		}
		return span{start, end}, true
	}
	end := skip(s, i, func(c byte) bool { return c > ' ' && strings.IndexByte("\"'`;&|\\", c) < 0 })
	return span{i, end}, false
}

// isPlaceholder reports whether value only refers to a secret, or is masked already.
func isPlaceholder(value string) bool {
	if value == "" || strings.HasPrefix(value, mask) || strings.Trim(value, "*.") == "" {
		return true
	}
	if name, ok := strings.CutPrefix(value, "$"); ok {
		name = strings.TrimRight(name, ",)")
		variable := all(name, isDotted) && (!some(name, isDigit) || !some(name, isLower))
		return variable || name[0] == '{' || name[0] == '('
	}
	last := value[len(value)-1]
	switch value[0] {
	case '{':
		return last == '}' || len(value) < 3 || value[1] == '{'
	case '%':
		return last == '%' || len(value) == 2 || value[1] == '('
	}
	return value[0] == '<' && last == '>'
}

// literalAt returns the content of the string at i, if it is closed. It may have a prefix, as in b"x" and @"x".
func literalAt(s string, i int) (value span, found bool) {
	s = s[:min(len(s), i+maxValue)]
	if end, found := after(s, i, "b", "r", "u", "L", "N", "E", "@"); found && end < len(s) && isQuote(s[end]) {
		i = end
	}
	if end, found := after(s, i, `"""`, "'''"); found {
		i = end - 1
	}
	value, quoted := valueAt(s, i)
	return value, quoted && value.start < value.end && value.end < len(s) && !isSpace(s[value.end])
}

// looksSecret is stricter the weaker the hint is.
func looksSecret(value string, h hint) bool {
	switch h {
	case hintPassword:
		return len(value) >= 3 && !isCommonWord(value)
	case hintToken:
		return !strings.Contains(value, " ") && (len(value) >= 16 || isMixed(value) || digitsOf(value) > 0)
	default:
		return looksGenerated(value)
	}
}

// looksGenerated reports whether value has a long run of mixed letters and digits.
func looksGenerated(value string) bool {
	const minRun, minChanges = 16, 4
	run, changes := 0, 0
	for i := range len(value) {
		if !isAlnum(value[i]) && value[i] != '+' {
			run, changes = 0, 0
			continue
		}
		run++
		if run > 1 && isDigit(value[i]) != isDigit(value[i-1]) {
			changes++
		}
		if run >= minRun && changes >= minChanges {
			return true
		}
	}
	return false
}

// isCommonWord reports whether value is a keyword, type or short word that is common in code and prose.
func isCommonWord(value string) bool {
	const words = " true false yes no on off none null nil undefined string str bytes int bool boolean number any text" +
		" required optional write read inherit flag option is and or to the a for with in" +
		" int32 int64 uint8 uint16 uint32 uint64 base32 base64 sha1 sha256 sha512 utf-8 utf8 oauth2 argon2 pbkdf2 "
	return len(value) < 10 && (len(value) == 1 || strings.Contains(words, " "+text.LowerASCII(value)+" "))
}

// isLabel recognises messages and constants that name a secret: "Enter your password", "API_TOKEN".
func isLabel(value string) bool {
	lower := text.LowerASCII(value)
	names := text.ContainsAny(lower, "password", "secret", "token", "key")
	return names && (isConstant(value) || strings.Contains(value, " ")) || value[0] == ' '
}

func isConstant(value string) bool {
	return all(value, isName) && !some(value, isLower) && !some(value, isDigit)
}

func isCall(value string) bool {
	end := skip(value, 0, func(c byte) bool { return isDotted(c) || c == ':' || c == '?' || c == '>' })
	return end > 0 && end < len(value) && strings.IndexByte("([{<", value[end]) >= 0
}

// isCode reports whether an unquoted value is an expression. A bare word is a
// variable, unless it stands alone as in a configuration file.
func isCode(value string, alone bool, h hint) bool {
	switch {
	case isCall(strings.TrimPrefix(value, "%")) || strings.IndexByte("([{<*/~", value[0]) >= 0:
		return true
	case looksGenerated(value):
		return false
	case !all(strings.ReplaceAll(value, "::", "."), func(c byte) bool { return isAlnum(c) || c == '_' || c == '.' }):
		return !alone && !some(value, isDigit)
	case strings.Contains(value, "."):
		return h < hintPassword && !some(value, isDigit) || isFieldAccess(value, alone)
	case some(value, isDigit):
		return false
	case isUpper(value[0]) && text.HasAnySuffix(value, "Error", "Exception"): // A test that is named after a secret has failed.
		return true
	}
	return !alone || mentionsSecret(value) || strings.Contains(value, "_")
}

// isFieldAccess tells config.db.password from a password that has a dot.
func isFieldAccess(value string, alone bool) bool {
	const holders = "self this cls config conf cfg settings options opts args params env os process var local data module req request user form body payload creds"
	parts := strings.Split(strings.TrimSuffix(value, "."), ".")
	first, last := parts[0], parts[len(parts)-1]
	switch {
	case slices.ContainsFunc(parts, func(part string) bool { return part == "" || isDigit(part[0]) }):
		return text.InList(first, holders, ' ') || strings.HasSuffix(value, "..")
	case len(parts) == 1: // the end of a sentence
		return !some(value, isDigit)
	case len(first) <= 2, text.InList(first, holders, ' '), isCommonWord(last), hintOf(last, text.LowerASCII(last)) != hintNone:
		return true
	}
	return !alone && !some(last, isDigit) || strings.Contains(last, "_")
}

func mentionsSecret(value string) bool {
	return text.ContainsAny(text.LowerASCII(value), "pass", "pwd", "secret", "token", "key")
}

// isMixed reports whether value has letters and digits, and is no term such as "base64-encoded".
func isMixed(value string) bool {
	term, _, _ := strings.Cut(value, "-")
	return len(value) >= 6 && some(value, isDigit) && some(value, isLetter) && !isCommonWord(term) && !isCommonWord(value)
}

// digitsOf counts the digits of a number such as 8192, 0.5, 100_000 or 15m. It returns 0 for any other value.
func digitsOf(value string) (digits int) {
	end := skip(value, 0, func(c byte) bool { return isDigit(c) || c == '_' || c == '.' || c == ',' })
	if unit := strings.TrimRight(value[end:], ".,)"); unit != "" && !text.InList(text.LowerASCII(unit), "k m kb mb ms s h d %", ' ') {
		return 0
	}
	for i := range end {
		if isDigit(value[i]) {
			digits++
		}
	}
	return digits
}
