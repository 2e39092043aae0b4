package state

import (
	"slices"
	"time"

	"reanchor/protocol"
)

// Subagent is a subagent at work.
type Subagent struct {
	ID   string `json:"id"`
	Type string `json:"type,omitempty"`
	Task string `json:"task,omitempty"`
	// MaybeEnded is set from an interruption, which ends a subagent without a word, until it is heard from.
	MaybeEnded bool      `json:"in_doubt,omitempty"`
	Started    time.Time `json:"started"`
}

// ActiveSubagents lists the subagents that are still at work.
func (s *State) ActiveSubagents() []Subagent {
	return slices.DeleteFunc(slices.Clone(s.Subagents), func(a Subagent) bool { return a.MaybeEnded })
}

// AwaitsWork says whether a check or a subagent is at work in the background, whose end will wake the agent.
func (s *State) AwaitsWork() bool {
	return len(s.ActiveSubagents()) > 0 || slices.ContainsFunc(s.Pending, func(c Command) bool { return c.Task != "" && c.Meaning == protocol.Check })
}

func (s *State) applyToSubagents(e protocol.Event) {
	subagent, found := take(&s.Subagents, func(a Subagent) bool { return a.ID == e.Subagent })
	if e.Kind == protocol.SubagentEnded {
		return
	}
	if !found {
		subagent = Subagent{ID: e.Subagent, Started: e.Time}
	}
	if e.Name != "" {
		subagent.Type = e.Name
	}
	if e.Text != "" {
		subagent.Task = e.Text
	}
	s.Subagents = last(append(s.Subagents, subagent), maxSubagents)
}
