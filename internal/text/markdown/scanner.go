package markdown

import "strings"

// Kind is the role of a line.
type Kind int

const (
	Prose      Kind = iota
	FenceStart      // opens a code block
	Code            // inside a code block
	FenceEnd        // closes a code block
	Comment         // part of an HTML comment that begins a line and ends on a later line
)

// FenceRule says which lines open and close a code block. The two lenient rules are for text that is
// typed in haste. Under them, every line that starts with three backticks or tildes opens a block.
type FenceRule int

// The rules, by the line that closes a block.
const (
	CommonMark    FenceRule = iota // a line with only the opening marks, or more of them
	CloseAtStart                   // a line that starts with the opening marks
	CloseAnywhere                  // a line that contains three of the marks
)

const commentEnd = "-->"

// A Scanner classifies the lines of one text. It ignores indentation, so it also finds the blocks in
// list items. The zero value follows CommonMark's fences and treats comments as prose.
type Scanner struct {
	Fences   FenceRule
	Comments bool
	closer   string
}

// Closer returns the text that will close the open block or comment, or "" if none is open.
func (s *Scanner) Closer() string { return s.closer }

// Scan returns the kind of the next line, which may include its line end.
func (s *Scanner) Scan(line string) Kind {
	line = strings.TrimSpace(line)
	switch {
	case s.closer == "":
		return s.open(line)
	case s.closer == commentEnd:
		if strings.Contains(line, commentEnd) {
			s.closer = ""
		}
		return Comment
	case s.closesFence(line):
		s.closer = ""
		return FenceEnd
	}
	return Code
}

func (s *Scanner) open(line string) Kind {
	if s.Comments && strings.HasPrefix(line, "<!--") && !strings.Contains(line, commentEnd) {
		s.closer = commentEnd
		return Comment
	}
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return Prose
	}
	info := strings.TrimLeft(line, line[:1])
	if s.Fences == CommonMark && line[0] == '`' && strings.Contains(info, "`") {
		return Prose // an inline code span
	}
	s.closer = strings.TrimSuffix(line, info)
	return FenceStart
}

func (s *Scanner) closesFence(line string) bool {
	switch s.Fences {
	case CloseAtStart:
		return strings.HasPrefix(line, s.closer)
	case CloseAnywhere:
		return strings.Contains(line, s.closer[:3])
	}
	return strings.HasPrefix(line, s.closer) && strings.Trim(line, s.closer[:1]) == ""
}
