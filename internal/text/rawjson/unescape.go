package rawjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescape decodes the inside of a string. Like encoding/json, it turns half of a surrogate pair into U+FFFD.
func unescape(s string) string {
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 || i == len(s)-1 {
			out.WriteString(s)
			return out.String()
		}
		out.WriteString(s[:i])
		r, rest, isUnit := cutCodeUnit(s[i:])
		if !isUnit {
			out.WriteByte(escapedByte(s[i+1]))
			s = s[i+2:]
			continue
		}
		if utf16.IsSurrogate(r) {
			low, afterPair, _ := cutCodeUnit(rest)
			r = utf16.DecodeRune(r, low)
			if r != utf8.RuneError {
				rest = afterPair
			}
		}
		out.WriteRune(r)
		s = rest
	}
}

func escapedByte(c byte) byte {
	if i := strings.IndexByte("ntrbf", c); i >= 0 {
		return "\n\t\r\b\f"[i]
	}
	return c
}

// cutCodeUnit reads a leading \uXXXX.
func cutCodeUnit(s string) (unit rune, rest string, found bool) {
	const length = len(`\uXXXX`)
	if len(s) < length || s[:2] != `\u` {
		return 0, s, false
	}
	n, err := strconv.ParseUint(s[2:length], 16, 16)
	return rune(n), s[length:], err == nil
}
