package weakening

import (
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/work/check/language"
)

const maxLineLength = 2000 // The rest of a longer line is data, which is not read.

// A line is trimmed. Its code and text are as in language.Line.
type line struct {
	code, text string
	indent     int
	quoted     bool // it begins inside a string
	closedAt   int  // the last line that closes a bracket which this one opens
}

// source is a file's lines. An index is one less than a line's number.
type source []line

func split(l *language.Language, content string) (s source) {
	type bracket struct {
		closer byte
		line   int
	}
	var open language.Open
	var brackets []bracket
	for raw := range strings.SplitSeq(content, "\n") {
		parts := l.Split(raw[:min(len(raw), 10*maxLineLength)], open)
		trimmed := strings.TrimLeft(parts.Text, " \t")
		from := len(parts.Text) - len(trimmed)
		to := from + min(len(strings.TrimRight(trimmed, " \t")), maxLineLength)
		s = append(s, line{parts.Code[from:to], parts.Text[from:to], from, open.InString(), len(s)})
		open = parts.Open
		for _, c := range []byte(parts.Code) {
			switch c {
			case '(', '[', '{':
				brackets = append(brackets, bracket{")]}"[strings.IndexByte("([{", c)], len(s) - 1})
			case ')', ']', '}':
				// Looking a little deeper keeps one misread bracket from spoiling the rest of the file.
				for i := len(brackets) - 1; i >= max(len(brackets)-2, 0); i-- {
					if brackets[i].closer == c {
						s[brackets[i].line].closedAt, brackets = len(s)-1, brackets[:i]
						break
					}
				}
			}
		}
	}
	return s
}

// statementEnd returns the last line of the statement that begins on line i, with all that is in its brackets.
func (s source) statementEnd(i int) int {
	for i+1 < len(s) {
		switch next := s[i+1]; {
		case s[i].closedAt > i:
			i = s[i].closedAt
		case next.quoted, text.HasAnyPrefix(next.code, ".", "throws ", "where"), next.code == "{" && !text.HasAnySuffix(s[i].code, ",", ";", "}"),
			text.HasAnySuffix(s[i].code, "\\", ".", "=", "=>", "&&", "||"):
			i++
		default:
			return i
		}
	}
	return i
}

// indentedEnd is like statementEnd, but includes the lines after it that are indented further.
func (s source) indentedEnd(i int) int {
	end := s.statementEnd(i)
	isInside := func(l line) bool {
		return l.text == "" || l.indent > s[i].indent || l.indent == s[i].indent && text.HasAnyPrefix(l.code, "rescue", "ensure", "end.")
	}
	for next := end + 1; next < len(s) && isInside(s[next]); next++ {
		if s[next].text != "" {
			end = s.statementEnd(next)
			next = end
		}
	}
	return end
}

// join returns the lines from first to last as one.
func (s source) join(first, last int) line {
	var code, plain strings.Builder
	for _, l := range s[first : last+1] {
		code.WriteString(l.code + "\n")
		plain.WriteString(l.text + "\n")
	}
	return line{code: code.String(), text: plain.String()}
}

// has reports whether p matches the line outside of its strings.
func (l line) has(p pattern) bool {
	if p == "" || l.quoted {
		return false
	}
	at := p.regexp().FindStringIndex(l.text)
	return at != nil && l.code[at[0]] == l.text[at[0]]
}

// literals returns the line's strings, without their quotes.
func (l line) literals() (found []string) {
	for _, at := range pattern("\"[ \n]+\"|'[ \n]+'|`[ \n]+`").regexp().FindAllStringIndex(l.code, -1) {
		found = append(found, l.text[at[0]+1:at[1]-1])
	}
	return found
}

// elements splits what is in the bracket at offset open at its commas. It also returns the offset after the bracket.
func (l line) elements(open int) (elements []line, end int) {
	depth, start := 0, open+1
	for i := open; i < len(l.code); i++ {
		switch l.code[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth == 0 || depth == 1 && l.code[i] == ',' {
			if i > start && strings.TrimSpace(l.text[start:i]) != "" {
				elements = append(elements, line{code: l.code[start:i], text: l.text[start:i]})
			}
			start = i + 1
		}
		if depth == 0 {
			break
		}
	}
	return elements, start
}

func (l line) from(offset int) line { return line{code: l.code[offset:], text: l.text[offset:]} }

func (l line) key() string { return normalize(l.text) }

func (s source) all() line { return s.join(0, len(s)-1) }
