package report

import (
	"reanchor/internal/text/redact"
)

func (f Final) taskLines() (lines []string) {
	for _, task := range f.Tasks {
		verdict := "open"
		if task.Passed {
			verdict = "passed"
		}
		lines = append(lines, redact.Line(verdict+", "+task.Place+": "+task.Title()))
	}
	return lines
}
