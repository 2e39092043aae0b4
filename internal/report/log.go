package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// LogLine words one event. It is empty for the journal's own bookkeeping.
func LogLine(e protocol.Event) string {
	details := []string{string(e.Reason), e.Name, e.Text, e.Path}
	switch {
	case e.Kind == protocol.TranscriptRead || e.Kind == protocol.Transcribed || e.Kind == protocol.Measured:
		return ""
	case e.Kind == protocol.Failed:
		details = []string{causeText(e.Reason), untilText(e.Until, e.Time), e.Text}
		if e.Name == protocol.ByItself {
			details[0] += " (the agent goes on by itself)"
		}
	case e.Kind == protocol.Waiting:
		details = []string{"on " + causeText(e.Reason), untilText(e.Until, e.Time), e.Text}
	case e.Kind == protocol.Restarting && e.Name == protocol.NextRound:
		details = []string{string(e.Reason), "for the next round", e.Text}
	case e.Kind == protocol.Restarting && e.Count > 0:
		details = []string{string(e.Reason), fmt.Sprint("after ", text.Count(int(e.Count), "failure"), " in a row"), e.Text}
	case e.Kind == protocol.Intervened:
		details = []string{interventionText(e), e.Text}
	case e.Kind == protocol.RoundEnded:
		details = []string{fmt.Sprint("round ", e.Count, " ", passedOrFailed(e.Exit))}
	case e.Kind == protocol.Ended:
		details = []string{endingText(state.Cause{Reason: e.Reason, Text: e.Text})}
	case e.Kind == protocol.Placed:
		details = []string{e.Dir}
		if e.Repository != nil && e.Repository.Branch != "" {
			details = append(details, "on "+e.Repository.Branch)
		}
	case e.Kind == protocol.CommandStarted:
		details = []string{e.Text}
	case e.Launch != nil:
		details = []string{shell.Join(e.Launch.Command), "in " + e.Launch.Dir}
	case e.Process != nil && e.Kind != protocol.SessionStarted:
		details = []string{fmt.Sprint("pid ", e.Process.PID), e.Process.Command}
	case e.Repository != nil:
		details = []string{e.Repository.Root, e.Repository.Branch}
	}
	details = append(stepNames(e.Steps), details...)
	if e.Exit != nil {
		details = slices.Insert(details, 0, fmt.Sprint("exit ", *e.Exit))
	}
	if e.Subagent != "" {
		details = slices.Insert(details, 0, "[subagent "+e.Subagent+"]")
	}
	details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
	line := fmt.Sprintf("%s  %-16s  %s", e.Time.Local().Format(time.DateTime), e.Kind, strings.Join(details, "  "))
	return strings.TrimSpace(text.Short(redact.Line(line), 240)) + "\n"
}
