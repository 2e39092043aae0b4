package agent

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/state"
)

// Usage is how full a context is. An unknown value is zero.
type Usage struct {
	// Window is the size at which the agent compacts with this model, unless it is set to another.
	Tokens, Window int64
	// MaxWindow is the latest that a setting can make it compact.
	MaxWindow int64
	Model     string
	// Time is when the transcript recorded it.
	Time time.Time
}

// WindowReader is an Adapter whose agent can be set to compact earlier or later.
type WindowReader interface {
	// Windows returns the sizes at which the agent is set to compact, by a part of the model's name. The key "" is for
	// all other models, and a size of zero is the default. It uses only the Args, Env and Dir of setup.
	Windows(setup Setup) map[string]int64
}

// maxOvershoot is how far one request may take a context past the point where the agent compacts.
const maxOvershoot = 60_000

// DefaultWindow is WindowInEffect when nothing is known about the launch.
func (u Usage) DefaultWindow() int64 { return u.WindowInEffect(state.Windows{}) }

// WindowInEffect returns the size at which the agent compacts.
func (u Usage) WindowInEffect(known state.Windows) int64 {
	var chosen int64
	for _, name := range slices.Sorted(maps.Keys(known.Set)) { // A name comes after those that it begins with.
		if strings.Contains(u.Model, name) {
			chosen = known.Set[name]
		}
	}
	latest := cmp.Or(known.Max, u.MaxWindow, u.Window)
	window := min(cmp.Or(chosen, known.Observed, u.Window), latest)
	if u.Tokens > window+maxOvershoot {
		return latest // It has not compacted where we expected.
	}
	return window
}
