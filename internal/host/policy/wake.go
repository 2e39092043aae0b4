package policy

import (
	"time"

	"reanchor/protocol"
)

const (
	// wakeTime is how long an agent has to begin the turn for which it was woken.
	wakeTime = 10 * time.Second
	// maxCompactionTime bounds the wait for a compaction, because no event shows that one has failed.
	maxCompactionTime = 10 * time.Minute
)

// pendingWake is a wake whose turn has not begun. Its time is on Clock.Awake.
type pendingWake struct {
	Decision
	at time.Duration
}

// wake starts a turn in an idle agent.
func (s *State) wake(obs Observation, cause, prompt string) Decision {
	decision := Decision{Op: Wake, Cause: cause, Prompt: Prompt(prompt)}
	s.turn.Begin(obs.Wall)
	s.process.promptAfterEscape, s.stall.since, s.history.question = "", obs.Awake, question{}
	s.process.wake = pendingWake{decision, obs.Awake}
	return decision
}

func (s *State) applyToWake(e protocol.Event) {
	switch e.Kind {
	case protocol.Compacting:
		s.process.compactingSince = e.Time
	case protocol.Reset:
		s.process.compactingSince = time.Time{}
	case protocol.Prompted, protocol.TurnBegan, protocol.Received, protocol.CommandStarted, protocol.TurnEnded, protocol.Failed:
		s.process.wake, s.process.compactingSince = pendingWake{}, time.Time{}
	}
}

func (s *State) isCompacting(obs Observation) bool {
	return obs.Wall.Sub(s.process.compactingSince) < maxCompactionTime
}

// checkWake restarts an agent that has taken a wake and does nothing, as Claude Code does once a hook has woken it eight
// times in a row. A person who is present keeps their screen, unless the wake was for their own input.
func (s *State) checkWake(obs Observation) Decision {
	pending := &s.process.wake
	if obs.Active || s.dialog.isOpen() || s.isCompacting(obs) {
		pending.at = obs.Awake
	}
	mayRestart := s.restartsOnFailure() && s.unattended() || pending.Cause == inputCause
	if pending.Op != Wake || !mayRestart || obs.Awake-pending.at < wakeTime {
		return Decision{}
	}
	restart := pending.Decision
	restart.Op, *pending = Restart, pendingWake{}
	return restart
}
