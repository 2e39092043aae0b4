package report

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/shell"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// LogLine formats an event for `reanchor log`. It is empty for bookkeeping events.
func LogLine(e protocol.Event) string {
	details := []string{string(e.Reason), e.Name, e.Text, e.Path}
	switch {
	case e.Kind == protocol.TranscriptRead || e.Kind == protocol.Transcribed || e.Kind == protocol.Measured:
		return ""
	case e.Kind == protocol.CallStarted || e.Kind == protocol.CallEnded || e.Kind == protocol.FilesChanged:
		return ""
	case e.Kind == protocol.WorkedIn || e.Kind == protocol.FindingsShown || e.Kind == protocol.CallReturned:
		return ""
	case e.Kind == protocol.SessionStarted:
		details = []string{e.Path}
	case e.Kind == protocol.Failed:
		details = []string{causeText(e.Reason), untilText(e.Until, e.Time), e.Text}
		if event.IsRetrying(e) {
			details[0] += " (the agent retries by itself)"
		}
	case e.Kind == protocol.Waiting:
		details = []string{"on " + causeText(e.Reason), untilText(e.Until, e.Time), e.Text}
	case e.Kind == protocol.Restarting && event.IsNextRound(e):
		details = []string{string(e.Reason), "for the next round", e.Text}
	case e.Kind == protocol.Restarting && event.FailuresInARow(e) > 0:
		details = []string{string(e.Reason), "after " + text.Count(event.FailuresInARow(e), "failure") + " in a row", e.Text}
	case e.Kind == protocol.Intervened:
		details = []string{interventionText(e), e.Text}
	case e.Kind == protocol.RoundEnded:
		details = []string{fmt.Sprint("round ", event.Round(e), " ", passedOrFailed(e.Exit))}
	case e.Kind == protocol.Ended:
		details = []string{endingText(state.Cause{Reason: e.Reason, Text: e.Text})}
	case e.Kind == protocol.WindowFound && e.Count > 0:
		details = append(details, formatTokens(e.Count)+" tokens")
	case e.Kind == protocol.Placed:
		details = []string{e.Dir}
		if e.Repository != nil && e.Repository.Branch != "" {
			details = append(details, "on "+e.Repository.Branch)
		}
	case e.Kind == protocol.CommandStarted:
		details = []string{e.Text}
	case e.Launch != nil:
		details = []string{shell.Join(e.Launch.Command), "in " + e.Launch.Dir}
	case e.Process != nil:
		details = []string{fmt.Sprint("pid ", e.Process.PID), e.Process.Command}
	case e.Repository != nil:
		details = []string{e.Repository.Root, e.Repository.Branch}
	}
	details = append(stepNames(e.Steps), details...)
	if e.Result != "" {
		details = slices.Insert(details, 0, "check "+e.Result+readSuffix(e.Result))
	}
	if e.Exit != nil && e.Result != "" {
		details = slices.Insert(details, 1, fmt.Sprint("the whole command line exited with ", *e.Exit))
	} else if e.Exit != nil {
		details = slices.Insert(details, 0, fmt.Sprint("exit ", *e.Exit))
	}
	if e.Subagent != "" {
		details = slices.Insert(details, 0, "[subagent "+e.Subagent+"]")
	}
	details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
	line := fmt.Sprintf("%s  %-16s  %s", e.Time.Local().Format(time.DateTime), e.Kind, strings.Join(details, "  "))
	return strings.TrimSpace(text.Short(redact.Line(line), 240)) + "\n"
}

// PrintOutput prints what a detached agent wrote. repeat calls its argument once, or whenever there may be more.
func PrintOutput(run store.Run, repeat func(catchUp func() error) error) error {
	var out io.Writer = os.Stdout
	if terminal.Is(os.Stdout) {
		plain := &plainWriter{to: out}
		defer plain.finish()
		out = plain
	}
	output := run.ReadOutput()
	defer output.Close()
	err := repeat(func() error { return output.CatchUp(out) })
	if err == nil && !output.Found() {
		return fmt.Errorf("run %s has no captured output; output is captured only for runs started with -d", run.ID())
	}
	return err
}

// plainWriter strips control sequences. It works on whole lines, so that it does not split a sequence.
type plainWriter struct {
	to      io.Writer
	pending []byte
}

func (w *plainWriter) Write(p []byte) (int, error) {
	const maxPending = 64 << 10
	w.pending = append(w.pending, p...)
	end := bytes.LastIndexByte(w.pending, '\n') + 1
	if len(w.pending)-end > maxPending {
		end = len(w.pending)
	}
	_, err := io.WriteString(w.to, redact.Plain(string(w.pending[:end])))
	w.pending = w.pending[end:]
	return len(p), err
}

func (w *plainWriter) finish() {
	if len(w.pending) > 0 {
		_, _ = w.Write([]byte("\n"))
	}
}
