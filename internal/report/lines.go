package report

import (
	"strings"

	"reanchor/internal/text/redact"
)

// line is one line of a view. Its Text is untrusted, and has no control character but tabs.
type line struct {
	Text string
	// Depth is how many levels it is indented.
	Depth int
	// IsCommand is set for a command that the person may paste. Nothing else is on its line, and it is never cut.
	IsCommand bool
}

func (l line) String() string { return strings.Repeat("  ", l.Depth) + l.Text }

// plain splits texts into lines. A text that is blank gives none, unless it stands between others.
func plain(texts ...string) (lines []line) {
	joined := strings.TrimRight(strings.TrimLeft(redact.Plain(strings.Join(texts, "\n")), "\n"), " \t\n")
	if joined == "" {
		return nil
	}
	for part := range strings.SplitSeq(joined, "\n") {
		lines = append(lines, line{Text: part})
	}
	return lines
}

// single is like plain for a text that must not take more than one line, such as one with a file's name.
func single(s string) []line { return plain(redact.Line(s)) }

func indent(lines []line) (indented []line) {
	for _, l := range lines {
		l.Depth++
		indented = append(indented, l)
	}
	return indented
}

// inline puts each command in a code span at the end of the line before it.
func inline(lines []line) (joined []string) {
	for _, l := range lines {
		if l.IsCommand && len(joined) > 0 {
			joined[len(joined)-1] += " `" + l.Text + "`"
		} else {
			joined = append(joined, l.Text)
		}
	}
	return joined
}

// section is a titled part of a report.
type section struct {
	Title     string
	Lines     []line
	placement placement
}

func (s section) text() string { return s.Title + "\n" + joinLines("  ", s.Lines) }

// markdown keeps the lines in a code block, where untrusted text has no effect.
func (s section) markdown() string { return "## " + s.Title + "\n" + codeBlock(s.Lines) }

func codeBlock(lines []line) string { return "\n" + joinLines("    ", lines) }

func joinLines(margin string, lines []line) string {
	var out strings.Builder
	for _, l := range lines {
		if l.Text != "" {
			out.WriteString(margin + l.String())
		}
		out.WriteString("\n")
	}
	return out.String()
}
