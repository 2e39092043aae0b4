package redact

import (
	"strings"

	"reanchor/internal/text"
)

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return isUpper(c) || isLower(c) }

func isAlnum(c byte) bool { return isLetter(c) || isDigit(c) }

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isName(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }

func isDotted(c byte) bool { return isName(c) || c == '.' }

func isPadded(c byte) bool { return isDotted(c) || c == '=' }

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

func isSpace(c byte) bool { return isBlank(c) || c == '\n' || c == '\r' }

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

// after returns the position behind the first of the words that s has at i.
func after(s string, i int, words ...string) (end int, found bool) {
	for _, word := range words {
		if strings.HasPrefix(s[i:], word) {
			return i + len(word), true
		}
	}
	return i, false
}

// maxName bounds how far a dotted name or a path is followed, so that one long line costs linear time.
const maxName = 200

// dottedStart returns the start of the dotted name, or of the path, that ends at i.
func dottedStart(s string, i int) int {
	from := max(0, i-maxName)
	return from + skipBack(s[from:], i-from, func(c byte) bool { return isDotted(c) || c == '/' })
}

// wordBefore returns the word that blanks separate from position i, in lower case, and where it starts.
func wordBefore(s string, i int) (word string, start int) {
	end := skipBack(s, i, isBlank)
	if end == i {
		return "", i
	}
	start = skipBack(s, end, isName)
	return text.LowerASCII(s[start:end]), start
}

// endsLine reports whether only blanks or a comment follow position i.
func endsLine(s string, i int) bool {
	i = skip(s, i, isBlank)
	return i == len(s) || strings.IndexByte("\r\n#", s[i]) >= 0
}

// startsLine reports whether only indentation, the marks of a diff or a comment, or a line's number precede position i.
func startsLine(s string, i int) bool {
	start := skipBack(s, i, func(c byte) bool { return isBlank(c) || strings.IndexByte("+-#>", c) >= 0 })
	before := strings.TrimSuffix(strings.TrimSuffix(s[:start], ":"), "→")
	return start == 0 || s[start-1] == '\n' || before != "" && isDigit(before[len(before)-1]) && (len(before) < start || s[start] == '\t')
}

// nextLine returns the position of the first text on the next line, if only blanks follow i. It skips a diff's mark.
func nextLine(s string, i int) (start int, found bool) {
	start, found = after(s, skip(s, i, isBlank), "\n", "\r\n")
	if !found {
		return i, false
	}
	start, _ = after(s, start, "+", "-")
	return skip(s, start, isBlank), true
}
