package policy

import (
	"time"

	"reanchor/internal/config"
)

// defaultStall is how long an unattended agent may show no progress.
const defaultStall = 30 * time.Minute

// Policy is what the person asked for, and what kind of run it is.
type Policy struct {
	config.Config
	// HasAdapter is set for an agent that has an adapter, and Hooked when its hooks are expected to run.
	HasAdapter, Hooked bool
	Headless           bool
	// Resumable is set for any other command whose profile says how it is resumed.
	Resumable bool
	// Irreplaceable is set when no second process could take the first one's place.
	Irreplaceable bool
}

func (p Policy) restarts() bool {
	return p.startsAgain() && (p.Restart == config.RestartOnFailure || p.Restart == config.RestartAuto && (p.HasAdapter || p.Resumable))
}

// startsAgain says whether another process could go on with the work. Without hooks, an agent's
// session is not known.
func (p Policy) startsAgain() bool { return !p.Irreplaceable && p.HasAdapter == p.Hooked }

// hasScreen says whether the agent stays when its turn ends.
func (p Policy) hasScreen() bool { return p.HasAdapter && !p.Headless }

func (w *State) unattended() bool { return w.Unattended || w.Headless || w.pursuing }

// stallTime is zero when stalls are not looked for.
func (w *State) stallTime() time.Duration {
	switch {
	case w.Stall != nil:
		return time.Duration(*w.Stall)
	case w.Hooked && w.unattended():
		return defaultStall
	}
	return 0
}
