package recovery

import (
	"reanchor/internal/agent"
	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// joinLaunch enters the wrapped launch that the hook belongs to, if there is one. An agent that
// another has started inherits its environment, and is no part of its run.
func (c *call) joinLaunch(installed bool) bool {
	launch, inside := store.CurrentLaunch()
	if !inside {
		return false
	}
	if err := c.enter(launch); err != nil {
		// The variable outlives its launch in whatever that started, such as an editor or tmux.
		if installed && !launch.Locked() {
			return false
		}
		c.fault(err)
		return true
	}
	if installed && (c.now.Launch != launch.ID() || c.now.Exit != nil) {
		return false
	}
	return c.now.HasSession(c.Session) || c.speaksForLaunch() || c.lostItsStart()
}

// speaksForLaunch says whether a session that is new to the run is its own agent's.
func (c *call) speaksForLaunch() bool {
	if c.now.Launch != "" && c.now.Agent != c.adapter.Name() && !c.AnyLaunchMode {
		return false
	}
	if caller, _ := procs.Caller(); caller.ProcessID == c.now.HookProcess {
		return true
	}
	// The place of an agent that has died goes to one that starts, and not to one that it left running.
	return !procs.Alive(c.now.HookProcess) && (!c.now.HookSeen || c.Point == agent.SessionStart && c.resetReason() != protocol.Compaction || c.AnyLaunchMode)
}
