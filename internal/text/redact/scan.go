package redact

import "strings"

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isUpper(c) || isLower(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isName(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' }
func isDotted(c byte) bool { return isName(c) || c == '.' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }

// skip returns the end of the run of bytes in class that starts at i.
func skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of bytes in class that ends at i.
func skipBack(s string, i int, class func(byte) bool) int {
	for i > 0 && class(s[i-1]) {
		i--
	}
	return i
}

func all(s string, class func(byte) bool) bool { return skip(s, 0, class) == len(s) }

func some(s string, class func(byte) bool) bool {
	return !all(s, func(c byte) bool { return !class(c) })
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

func hasAnySuffix(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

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

// isPlaceholder reports whether value only points at a secret, or is masked already.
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
	return value[0] == '{' && (last == '}' || len(value) < 3 || value[1] == '{') ||
		value[0] == '<' && last == '>' ||
		value[0] == '%' && (len(value) == 2 || last == '%' || strings.HasPrefix(value, "%("))
}
