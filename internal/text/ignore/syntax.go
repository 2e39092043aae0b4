package ignore

import (
	"fmt"
	"strings"
)

// maxExpansion bounds the bytes that expanding braces may copy for one List.
const maxExpansion = 1 << 20

// alternatives returns globs in the syntax of path.Match that together match what glob does.
func alternatives(glob string, budget *int) []string {
	globs := expandBraces(translate(glob), budget)
	if strings.ContainsAny(glob, `[{\`) { // It may be a literal path.
		escaper := strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`)
		globs = append(globs, translate(escaper.Replace(glob)))
	}
	return globs
}

// translate rewrites the classes and escapes of a glob. It returns "" if a class is not closed.
func translate(glob string) string {
	var out strings.Builder
	for glob != "" {
		token, rest := glob[:1], glob[1:]
		if token == `\` && rest != "" {
			token, rest = glob[:2], glob[2:]
		}
		switch token {
		case "[":
			token, rest = translateClass(rest)
		case `\/`:
			token = "/"
		}
		if token == "" {
			return ""
		}
		out.WriteString(token)
		glob = rest
	}
	return out.String()
}

// translateClass rewrites the class whose "[" precedes s, or returns "". Unlike git, path.Match negates
// only with "^", and refuses a bare "]" or "-" as a member. So each member becomes an escaped range.
func translateClass(s string) (class, rest string) {
	out := []byte("[")
	if strings.HasPrefix(s, "!") || strings.HasPrefix(s, "^") {
		out, s = append(out, '^'), s[1:]
	}
	var previous rune // the last member, if it can start a range
	var escaped, inRange bool
	for i, r := range s {
		isDash := r == '-' && !strings.HasPrefix(s[i+1:], "]") // A final dash is a member.
		switch {
		case !escaped && r == '\\':
			escaped = true
		case !escaped && r == ']' && i > 0:
			return string(out) + "]", s[i+1:]
		case !escaped && isDash && previous != 0 && !inRange:
			inRange = true
		case inRange:
			out, previous, escaped, inRange = appendRange(out, previous, r), 0, false, false
		default:
			out, previous, escaped = appendRange(out, r, r), r, false
		}
	}
	return "", ""
}

// appendRange avoids writing a slash, at which newPattern would split the class. No name contains one.
func appendRange(class []byte, low, high rune) []byte {
	if low == '/' {
		low++
	}
	if high == '/' {
		high--
	}
	return fmt.Appendf(class, `\%c-\%c`, low, high)
}

// expandBraces returns a glob for each choice in the braces, or none if a brace is not closed.
// Once the budget is spent, everything from the next brace on is read as "*".
func expandBraces(glob string, budget *int) (globs []string) {
	var choices []string
	var open, start, depth int
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '{' && depth == 0:
			open, start, depth = i, i+1, 1
		case c == '{':
			depth++
		case c == '}' && depth > 1:
			depth--
		case c == ',' && depth == 1:
			choices, start = append(choices, glob[start:i]), i+1
		case c == '}' && depth == 1:
			for _, choice := range append(choices, glob[start:i]) {
				*budget -= open + len(choice) + len(glob) - i
				if *budget < 0 {
					return append(globs, glob[:open]+"*")
				}
				globs = append(globs, expandBraces(glob[:open]+choice+glob[i+1:], budget)...)
			}
			return globs
		}
	}
	if depth > 0 {
		return nil
	}
	return []string{glob}
}
