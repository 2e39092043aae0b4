package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
)

// Board is several runs at a glance.
type Board []Status

// Lines lays the runs out in at most height lines, or with a height of 0 in as many as they need.
func (b Board) Lines(now time.Time, brush color.Brush, height int) []string {
	if len(b) == 0 {
		return []string{"No run is live. Start one with `reanchor claude` or `reanchor codex`."}
	}
	var lines []string
	for _, s := range b {
		card := s.boardLines(now, brush)
		if height > 0 {
			card = truncateLines(card, max(height/len(b), 3))
		}
		lines = append(lines, card...)
	}
	if height > 0 {
		return truncateLines(lines, height)
	}
	return lines
}

func truncateLines(lines []string, height int) []string {
	if len(lines) <= height {
		return lines
	}
	return append(lines[:height-1], fmt.Sprintf("  and %d more lines", len(lines)-height+1))
}

// boardLines puts first what needs the person, since the end may be cut.
func (s Status) boardLines(now time.Time, brush color.Brush) []string {
	title := redact.Line(strings.Join(strings.Fields(s.ID+" "+s.Name+" "+s.Agent), " "))
	lines := []string{brush.Paint(color.Strong, title) + "  " + brush.Paint(s.style(), redact.Line(s.stateText(now))) + "  " + redact.Line(cmp.Or(s.Error, s.Dir))}
	add := func(style color.Style, label, value string) {
		lines = append(lines, "  "+brush.Paint(style, fmt.Sprintf("%-8s", label))+" "+strings.ReplaceAll(text.Short(redact.Line(value), 300), "\t", " "))
	}
	for _, hold := range s.Waiting {
		add(color.Pending, "waiting", "reanchor approve "+shell.Join([]string{hold.String(), s.ID})+"  # "+hold.Command)
	}
	if s.Question != "" {
		add(color.Pending, "asks", s.Question)
	}
	if s.Agent != "" {
		add(color.None, "context", strings.TrimSuffix(s.Pressure+"; "+text.Count(s.Resets, "reset")+"; "+s.tokensText(), "; "))
	}
	for _, process := range ActivityLines(s.Activity, now) {
		add(color.None, "running", process)
	}
	return lines
}
