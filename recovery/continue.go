package recovery

import (
	"cmp"
	"errors"

	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// continueRun moves the launch to the run that a resumed or forked conversation belongs to. Only
// the session's first hook can tell which that is: the person may have picked it from a list.
func (c *call) continueRun() error {
	reason := c.resetReason()
	if reason != protocol.Resume && reason != protocol.Fork {
		return nil
	}
	s := c.state()
	session := c.Session
	if reason == protocol.Fork {
		session = c.forkedFrom(s)
		if session == "" || c.now.HasSession(session) {
			return nil
		}
	}
	stateDir := c.run.Store()
	earlier, err := stateDir.Latest(func(e store.Entry) bool { return e.HasSession(session) })
	if err == nil {
		if moved, err := earlier.Claim(func() error { return c.moveTo(earlier.Run, s) }); moved || err != nil {
			return err
		}
		if reason == protocol.Fork {
			c.inherit(earlier.Run, session)
		}
	} else if !errors.Is(err, store.ErrNone) {
		return err
	}
	// The conversation began without us, or another host has it: it gets a run of its own.
	if c.now.Session == "" {
		return nil
	}
	fresh, err := stateDir.NewRun()
	if err != nil {
		return err
	}
	return c.moveTo(fresh, s)
}

func (c *call) forkedFrom(s *state.State) string {
	if c.now.HookSeen || len(s.Latest.Command) == 0 {
		return c.event(protocol.SessionStarted).Parent
	}
	return cmp.Or(c.event(protocol.SessionStarted).Parent, c.adapter.Inspect(s.Latest.Command[1:]).Session)
}

func (c *call) moveTo(target store.Run, s *state.State) error {
	err := target.Record(
		protocol.Event{Kind: protocol.Launched, Launch: &s.Latest},
		protocol.Event{Kind: protocol.HostStarted, Process: &protocol.Process{ProcessID: s.Host}},
		protocol.Event{Kind: protocol.AgentStarted, Process: &protocol.Process{ProcessID: s.AgentProcess}})
	if err != nil {
		return err
	}
	now, err := target.Current()
	if err != nil {
		return err
	}
	if err := c.launch.Bind(target); err != nil {
		return err
	}
	left := c.run
	c.run, c.now = target, now
	if s.Session == "" && len(s.LaunchIDs) == 1 {
		return left.Remove()
	}
	return left.Record(protocol.Event{Kind: protocol.Ended, Exit: new(0)})
}

// inherit gives a fork the objective of a conversation that another host has, since a fork's own
// transcript may leave out the past.
func (c *call) inherit(from store.Run, session string) {
	s, err := from.State()
	if err != nil || s.SessionID != session {
		return
	}
	for _, message := range s.Objective.Messages {
		c.Events = append(c.Events, protocol.Event{Kind: protocol.Transcribed, Text: message.Text, Parent: message.Parent, Time: message.Time})
	}
	if goal := s.Objective.Goal; goal != "" {
		c.Events = append(c.Events, protocol.Event{Kind: protocol.GoalSet, Text: goal})
	}
}
