package report

import (
	"cmp"
	"fmt"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
)

// Board is several runs at a glance.
type Board []Status

// Lines lays the runs out in at most height lines, or with a height of 0 in as many as they need.
func (b Board) Lines(now time.Time, brush color.Painter, height int) []string {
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

// WaitLine words a wait for the end of a live run.
func WaitLine(e store.Entry, deadline, now time.Time) string {
	s := Summarize(e)
	line := "waiting for run " + cmp.Or(s.Name, s.ID) + " to end"
	if deadline.IsZero() {
		line += ", with no time limit"
	} else {
		line += ", " + untilText(deadline, now) + " at the latest"
	}
	if s.Wait.Reason != "" {
		line += "; it is " + s.stateText(now)
	}
	if held := len(e.Ledger.Held); held > 0 {
		line += "; it has " + text.Count(held, "action") + " held, which `reanchor status " + s.ID + "` shows"
	}
	return redact.Line(line)
}
