package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

const maxDetail = 200 // bytes of untrusted text in a line

func shortDetail(s string) string {
	return text.Short(redact.Line(strings.TrimSpace(redact.Masked(redact.Plain(s), 8*maxDetail))), maxDetail)
}

// joinLabel puts a colon between a label and a text, unless either is empty.
func joinLabel(words, text string) string {
	if words == "" || text == "" {
		return words + text
	}
	return words + ": " + text
}

// abortText says why reanchor ended an unfinished run. It is empty for any other reason.
func abortText(reason protocol.Reason) string {
	switch reason {
	case protocol.GaveUp:
		return "reanchor gave up"
	case protocol.Moved:
		return "the directory or branch changed"
	case protocol.OutOfTime:
		return "the time ran out"
	case protocol.Spent:
		return "the budget was used up"
	case protocol.Stuck:
		return "the agent made no progress"
	case protocol.Blocked:
		return "the agent is blocked"
	case protocol.Question:
		return stoppedToAsk
	case protocol.Rejected:
		return "the work was not accepted"
	case protocol.HooksOff:
		return "reanchor's hooks did not run"
	}
	return ""
}

// endingText says why a launch ended. It is empty if the agent simply exited.
func endingText(cause state.Cause) string {
	words := cmp.Or(abortText(cause.Reason), shortDetail(string(cause.Reason)))
	switch cause.Reason {
	case protocol.Quit:
		words = "the user quit"
	case protocol.Stopped:
		words = "it was stopped"
	case protocol.HandedOver:
		words = "the conversation continues in the background"
	case protocol.HooksOff: // The text ends with the remedy.
		return redact.Line(cause.Text)
	}
	return joinLabel(words, shortDetail(cause.Text))
}

// causeText names the cause of a failure, a wait or an intervention.
func causeText(reason protocol.Reason) string {
	switch reason {
	case protocol.Limit:
		return "a usage limit"
	case protocol.Server:
		return "a server error"
	case protocol.Credentials:
		return "bad credentials"
	case protocol.TooLong:
		return "a conversation that is too long"
	case protocol.Capped:
		return "the agent's own limit"
	case protocol.Stall, protocol.Circle, protocol.Dialog:
		return "a " + string(reason)
	case protocol.Idle:
		return "an early stop"
	case protocol.Linger:
		return "a server left running"
	}
	return "an error"
}

func interventionText(e protocol.Event) string {
	verb := "intervened"
	switch e.Name {
	case protocol.Decline:
		return "declined " + causeText(e.Reason)
	case protocol.Nudge:
		verb = "nudged"
	case protocol.Interrupt:
		verb = "interrupted"
	case protocol.Relaunch:
		verb = "restarted the agent"
	case protocol.Renew:
		verb = "started a fresh session"
	case protocol.End:
		verb = "ended the agent"
	}
	return verb + " after " + causeText(e.Reason)
}

// formatTime returns the local time, with its date if near is on another day.
func formatTime(t, near time.Time) string {
	if t.Local().Format(time.DateOnly) == near.Local().Format(time.DateOnly) {
		return t.Local().Format("15:04")
	}
	return t.Local().Format("Jan 2 15:04")
}

func untilText(t, near time.Time) string {
	if t.IsZero() {
		return ""
	}
	return "until " + formatTime(t, near)
}

// formatTokens abbreviates a number: "950", "12k", "3.4M".
func formatTokens(n int64) string {
	switch {
	case n >= 999_500:
		return strings.Replace(fmt.Sprintf("%.1fM", float64(n)/1e6), ".0", "", 1)
	case n >= 1000:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return fmt.Sprint(n)
}

func blankIfZero(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

func stepNames(steps []protocol.Step) []string { return text.Map(steps, protocol.Step.String) }

func ago(now, then time.Time) string {
	if then.IsZero() {
		return ""
	}
	return text.Age(now.Sub(then)) + " ago"
}

// table pads the cells itself, because a tabwriter would count colour codes as text.
func table(rows [][]string, painter color.Painter, style func(row, column int) color.Style) string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.ReplaceAll(redact.Line(cmp.Or(cell, "-")), "\t", " ")
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	var out strings.Builder
	for r, row := range rows {
		for i, cell := range row {
			out.WriteString(painter.Paint(style(r, i), cell))
			if i < len(row)-1 {
				out.WriteString(strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

func waitLabel(e protocol.Event) string { return "waited on " + causeText(e.Reason) }

func passedOrFailed(exit *int) string {
	if exit != nil && *exit == 0 {
		return "passed"
	}
	return "failed"
}

func readSuffix(result string) string {
	if result == "" {
		return ""
	}
	return " (read from the output)"
}

func exitSuffix(exit *int) string {
	if exit == nil || *exit == 0 {
		return ""
	}
	return fmt.Sprintf(" (exit %d)", *exit)
}
