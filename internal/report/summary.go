package report

import (
	"fmt"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// tokenUse returns the run's use of tokens, with the context size read afresh from the transcript.
func tokenUse(run probe.Run) protocol.Tokens {
	s := run.State
	use := s.Supervision.Tokens
	if adapter, err := registry.Find(s.Agent); err == nil {
		if usage := adapter.ContextUsage(s.Context(s.Session, "").Transcript); usage != (agent.Usage{}) {
			use.Context, use.Window = usage.Tokens, usage.WindowInEffect(s.Windows)
		}
	}
	return run.Config.Context.Sized(use)
}

// StatusLine describes a run in a few words, for a status bar. It runs no probe.
func StatusLine(run probe.Run, now time.Time) string {
	s, use := run.State, tokenUse(run)
	parts := []string{"context " + run.Config.Context.Pressure(use)}
	switch {
	case use.Context > 0 && use.Window > 0:
		parts[0] += fmt.Sprintf(" %d%%", use.Context*100/use.Window)
	case use.Context > 0:
		parts[0] += " " + formatTokens(use.Context)
	}
	if runState := summaryOf(run).processText(now); runState != stateRunning {
		parts = append(parts, runState)
	}
	if s.Resets > 0 {
		parts = append(parts, text.Count(s.Resets, "reset"))
	}
	if held := len(s.Ledger.Held); held > 0 {
		parts = append(parts, fmt.Sprint(held, " held"))
	}
	return strings.Join(parts, " · ")
}

// The values of Summary.State.
const (
	stateRunning    = "running"
	stateEnded      = "ended"
	stateLost       = "lost"
	stateUnreadable = "unreadable"
)

// stateWaiting is shown for a live run that waits for an answer, or for a limit to end.
const stateWaiting = "waiting"

// Summary is where a run stands.
type Summary struct {
	ID      string    `json:"id"`
	Name    string    `json:"name,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	State   string    `json:"state"` // running, ended, lost (its host died) or unreadable
	Exit    *int      `json:"exit,omitempty"`
	Dir     string    `json:"dir"`
	Session string    `json:"session,omitempty"`
	Began   time.Time `json:"began,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
	Resets  int       `json:"resets"`
	Error   string    `json:"error,omitempty"`

	Restarts int             `json:"restarts"`
	Rounds   int             `json:"rounds"`
	Tokens   protocol.Tokens `json:"tokens,omitzero"`
	Wait     state.Cause     `json:"wait,omitzero"`   // what a live run is waiting for
	Ending   state.Cause     `json:"ending,omitzero"` // why the run ended, unless its agent simply exited
	// NeedsAnswer is set if the work stands still until the person answers. Summarize does not know it.
	NeedsAnswer bool `json:"needs_answer"`
}

func Summarize(e store.Entry) Summary {
	s := Summary{
		ID: e.ID(), Name: e.Name, Agent: e.Agent, State: stateLost, Exit: e.Exit, Dir: e.Dir,
		Session: e.Session, Began: e.Began, Updated: e.Updated, Resets: e.Resets,
		Restarts: e.Supervision.Restarts, Rounds: e.Supervision.Rounds, Tokens: e.Supervision.Tokens, Ending: e.Supervision.Ending,
	}
	switch {
	case e.Err != nil:
		s.State, s.Error = stateUnreadable, e.Err.Error()
	case e.Unsupervised && !e.Live(e.Current):
		s.State, s.Exit = stateEnded, nil // Only a host learns the agent's exit status.
	case e.Exit != nil:
		s.State = stateEnded
	case e.Live(e.Current):
		s.State, s.Wait = stateRunning, e.Supervision.Wait
	}
	return s
}

func summaryOf(run probe.Run) Summary {
	s := Summarize(store.Entry{Run: run.Run, Current: &run.State.Current})
	s.NeedsAnswer = needsAnswer(run.State, s.Live())
	return s
}

func runTitle(id, name string) string { return strings.TrimSpace(id + " " + name) }

func (s Summary) Live() bool { return s.State == stateRunning }

func (s Summary) stateText(now time.Time) string {
	if s.NeedsAnswer {
		return s.processText(now) + " and waiting for an answer"
	}
	return s.processText(now)
}

// processText says whether the run is going, and how it ended.
func (s Summary) processText(now time.Time) string {
	switch {
	case s.Wait.Reason != "":
		return strings.TrimSpace("waiting on " + causeText(s.Wait.Reason) + " " + untilText(s.Wait.Until, now))
	case s.Exit == nil:
		return s.State
	case s.Ending.Reason != "":
		return fmt.Sprintf("%s (exit %d, %s)", s.State, *s.Exit, endingText(state.Cause{Reason: s.Ending.Reason}))
	}
	return fmt.Sprintf("%s (exit %d)", s.State, *s.Exit)
}

func (s Summary) tokensText() string {
	var parts []string
	if s.Tokens.Spent > 0 {
		parts = append(parts, formatTokens(s.Tokens.Spent)+" used")
	}
	if used := formatTokens(s.Tokens.Context); s.Tokens.Context > 0 {
		if s.Tokens.Window > 0 {
			used += " of " + formatTokens(s.Tokens.Window)
		}
		parts = append(parts, used+" in the context")
	}
	return strings.Join(parts, "; ")
}

func (s Summary) style() color.Style {
	switch {
	case s.Wait.Reason != "", s.NeedsAnswer:
		return color.Pending
	case s.State == stateRunning:
		return color.Good
	case s.State == stateEnded && (s.Exit == nil || *s.Exit == 0):
		return color.None
	}
	return color.Bad
}
