package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// tokenUse is the run's use of tokens, with the context as its transcript has it now.
func tokenUse(run probe.Run) protocol.Tokens {
	s := run.State
	use := s.Supervision.Tokens
	if adapter, err := registry.Find(s.Agent); err == nil {
		if usage := adapter.ContextUsage(s.Context(s.Session, "").Transcript); usage != (agent.Usage{}) {
			use.Context, use.Window = usage.Tokens, usage.Window
		}
	}
	return run.Config.Context.Sized(use)
}

// WaitLine words a wait for the end of a live run.
func WaitLine(e store.Entry, deadline, now time.Time) string {
	s := Summarise(e)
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

// StatusLine is a run in a few words, for a status bar. It runs no probe.
func StatusLine(run probe.Run, now time.Time) string {
	s, use := run.State, tokenUse(run)
	parts := []string{"context " + run.Config.Context.Pressure(use)}
	switch {
	case use.Context > 0 && use.Window > 0:
		parts[0] += fmt.Sprintf(" %d%%", use.Context*100/use.Window)
	case use.Context > 0:
		parts[0] += " " + formatTokens(use.Context)
	}
	if summary := Summarise(store.Entry{Run: run.Run, Current: &s.Current}); summary.stateText(now) != running {
		parts = append(parts, summary.stateText(now))
	}
	if s.Resets > 0 {
		parts = append(parts, text.Count(s.Resets, "reset"))
	}
	if held := len(s.Ledger.Held); held > 0 {
		parts = append(parts, fmt.Sprint(held, " held"))
	}
	return strings.Join(parts, " · ")
}
