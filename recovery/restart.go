package recovery

import (
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

// nameRestart gives the session that the host has just started its true reason. The agent takes a
// restart for a resume, and a fresh session for no reset at all.
func (c *call) nameRestart() {
	for i, e := range c.Events {
		if e.Kind == protocol.GoalSet && c.Point == agent.Prompt && c.own().JustReset && c.rearms(e.Text) {
			c.Events[i].Reason = protocol.Machine
		}
	}
	if c.Point != agent.SessionStart || c.Subagent != "" {
		return
	}
	i := slices.IndexFunc(c.Events, func(e protocol.Event) bool { return e.Kind == protocol.Reset })
	switch expected := c.now.Supervision.Expected; {
	case expected == protocol.Restart && i >= 0 && c.Events[i].Reason == protocol.Resume:
		c.Events[i].Reason = expected
	case expected == protocol.Restart && i < 0 && c.AnyLaunchMode && !c.now.HasSession(c.Session):
		c.Events = append(c.Events, protocol.Event{Kind: protocol.Reset, Reason: protocol.Fresh})
	case expected == protocol.Fresh && i < 0, expected == protocol.Restart && i < 0 && c.AnyLaunchMode:
		c.Events = append(c.Events, protocol.Event{Kind: protocol.Reset, Reason: expected})
	}
}

// rearms says whether a /goal is the one that the host has handed to a fresh session. It approves
// nothing, since the person has not said it again.
func (c *call) rearms(goal string) bool {
	s := c.state()
	return s.LastReset.Reason == protocol.Fresh && strings.Contains(s.StatedGoal, goal)
}
