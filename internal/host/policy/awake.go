package policy

import "time"

// idleTime is how long after an agent's last activity a decision about its stop may still come.
const idleTime = goalResumeTime + time.Minute

// KeepsAwake reports whether the machine must not sleep: an unattended run is working, or waits to go on by itself.
func (s *State) KeepsAwake(agentRuns bool, now func() Clock) bool {
	switch failure := s.turn.Failure; {
	case !s.unattended():
		return false
	case !agentRuns, !s.interactive(), s.turn.InTurn, s.turn.AwaitsBackground():
		return true
	case failure != nil:
		return s.restartsOnFailure() && !failure.Time.Equal(s.outage.abandoned)
	}
	turnMayFollow := s.turn.Stop != nil || s.process.promptAfterEscape != "" || s.process.prompted && !s.turn.HookSeen
	return turnMayFollow && now().Awake-max(s.stall.activeAt, s.process.began.Awake) < idleTime
}
