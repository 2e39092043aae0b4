package policy

import (
	"reanchor/internal/host/notify"
	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// silenceRemedy is for hooks that are off for a reason that we could not read.
const silenceRemedy = "check that no setting, policy or wrapper turns them off; `reanchor doctor` looks for the cause"

const SilenceCause = "the agent did work, but no hook ran; " + silenceRemedy

// HookedAgent describes an agent that is to run our hooks, for the case that it does not.
type HookedAgent struct {
	Name string
	// TypesBrief is set if the brief can be typed on its screen instead.
	TypesBrief bool
	// IsRestricted is set if forbid or protect is, which only a hook can enforce.
	IsRestricted bool
}

// Warning says what the agent lacks without our hooks, and then the cause.
func (a HookedAgent) Warning(cause string) string {
	lacks := "no brief after a reset, no approval guard and no completion gate"
	if a.TypesBrief {
		lacks = "no approval guard and no completion gate, and its brief is typed into its terminal once it is idle after a compaction"
	}
	return a.Name + " runs without reanchor's hooks, so it has " + lacks + ": " + cause
}

// Refusal says why a restricted agent is not started.
func (a HookedAgent) Refusal(cause string) string {
	return a.Name + " was not started, because forbid or protect is set, and without reanchor's hooks it has no brief, approval guard or completion gate: " + cause
}

// WithoutHooks warns of an agent that cannot be given our hooks.
func (a HookedAgent) WithoutHooks(cause string) Decision {
	if a.IsRestricted {
		return end(exitFault, protocol.HooksOff, a.Refusal(cause))
	}
	return warnOfHooks(a.Warning(cause))
}

// checkHooks responds to an agent in which our hooks have stopped.
func (s *State) checkHooks(obs Observation) Decision {
	if obs.HooksOff == "" {
		return Decision{}
	}
	s.process.silenceReported = true
	warning := s.HookedAgent.Warning(obs.HooksOff)
	if s.HookedAgent.IsRestricted {
		return end(exitFault, protocol.HooksOff, "the run was stopped, because forbid or protect is set, and "+warning)
	}
	return warnOfHooks(warning)
}

// checkHooksAtExit is for an agent that ended before its work was noticed. Without a screen, it has worked if it exits
// with 0. On a screen, the person may have left before any work.
func (s *State) checkHooksAtExit(status int, obs Observation) Decision {
	mayHaveRun := s.turn.HookSeen || s.process.hookRan || obs.JournalFails || s.Detaches
	neverHooked := s.Hooked && !mayHaveRun && !s.process.silenceReported && status == 0
	hookWasDue := !s.StartsWithoutHook || s.process.prompted
	if neverHooked && !s.Headless && hookWasDue {
		return record(event.HooksOff(s.HookedAgent.Warning("no hook has run; " + silenceRemedy)))
	}
	if neverHooked && s.Headless {
		obs.HooksOff = SilenceCause
	}
	return s.checkHooks(obs)
}

func warnOfHooks(warning string) Decision {
	return notice(notify.HooksOff, warning).withEvents(event.HooksOff(warning))
}
