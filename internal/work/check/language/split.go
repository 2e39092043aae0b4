package language

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"reanchor/internal/text"
)

// A Line has been split. Code and Text are as long as the line itself, so an offset means the same in both.
type Line struct {
	Code    string // with spaces in place of comments and of what is between quotes
	Text    string // with spaces in place of comments
	Comment string // the first one
	Open    Open   // at the end of the line
}

// Open is the string or comment that goes on in the next line. It is zero if there is none.
type Open struct {
	closer                 string
	comment, raw, ownsLine bool
}

func (o Open) InString() bool { return o.closer != "" && !o.comment }

var hereDocument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<<[~-]?['"]?([A-Z_][A-Z_0-9]*)`) })

// Split splits a line, without its line end. open is that of the line before it.
func (l *Language) Split(line string, open Open) Line {
	if l.Has(".rb") && open.closer == "" && strings.HasPrefix(line, "=begin") {
		open = Open{closer: "=end", comment: true, ownsLine: true}
	}
	var split Line
	var next Open
	code, plain := []byte(line), []byte(line)
	for i := 0; i < len(line); {
		start := i
		if open.closer == "" {
			if strings.IndexByte("/#-<\"'`", line[i]) < 0 {
				i++
				continue
			}
			var length int
			open, length = l.opens(line, i)
			i += length
			if open.ownsLine {
				next, open = open, Open{}
			}
			if open.closer == "" {
				continue
			}
		}
		end, closed := open.end(line, i)
		after := min(end+len(open.closer), len(line))
		if open.comment {
			blank(code[start:after])
			blank(plain[start:after])
			if split.Comment == "" {
				split.Comment = line[start:after]
			}
		} else {
			blank(code[i:end])
		}
		i = after
		if closed {
			open = Open{}
		}
	}
	split.Code, split.Text, split.Open = string(code), string(plain), open
	if open.closer == "" || open.closer == "\n" {
		split.Open = next
	}
	return split
}

func blank(b []byte) { copy(b, bytes.Repeat([]byte{' '}, len(b))) }

// opens returns what begins at line[i], if anything, and how many bytes to pass over.
func (l *Language) opens(line string, i int) (Open, int) {
	before, rest := line[:i], line[i:]
	switch start := MatchPrefix(rest, l.commentStarts); start {
	case "":
	case "/*":
		return Open{closer: "*/", comment: true}, len(start)
	case "<!--":
		return Open{closer: "-->", comment: true}, len(start)
	default:
		return Open{closer: "\n", comment: true}, len(start)
	}
	if quote := MatchPrefix(rest, l.multilineQuotes); quote != "" {
		if prefix := strings.TrimRight(before, "#"); l.Has(".rs") && strings.HasSuffix(prefix, "r") {
			return Open{closer: quote + before[len(prefix):], raw: true}, 1
		}
		return Open{closer: quote, raw: l.Has(".go")}, len(quote)
	}
	if rest[0] == '<' && l.Has(".rb") {
		if groups := hereDocument().FindStringSubmatch(rest); groups != nil {
			return Open{closer: groups[1], ownsLine: true}, len(groups[0])
		}
	}
	quote := Open{closer: rest[:1]}
	if !strings.Contains(l.quotes, quote.closer) || rest[0] == '/' && !expectsValue(before) {
		return Open{}, 1
	}
	// A quote that its line does not close is an apostrophe in markup, or a Rust lifetime.
	end, closed := quote.end(line, i+1)
	if !closed || l.Has(".rs") && end > i+2 && line[i+1] != '\\' {
		return Open{}, 1
	}
	return quote, 1
}

// expectsValue tells the start of a regular expression from a division.
func expectsValue(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || text.HasAnySuffix(before, "(", ",", "=", ":", "[", "!", "&", "|", "~", "return", "match")
}

// end returns the offset of the closer, or else the length of the line.
func (o Open) end(line string, from int) (offset int, closed bool) {
	if o.ownsLine {
		return len(line), strings.TrimSpace(line) == o.closer
	}
	for i := from; i < len(line); i++ {
		if line[i] == '\\' && !o.raw && !o.comment {
			i++
		} else if strings.HasPrefix(line[i:], o.closer) {
			return i, true
		}
	}
	return len(line), false
}
