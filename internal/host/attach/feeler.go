package attach

import (
	"time"

	"reanchor/internal/host"
	"reanchor/internal/host/screen"
)

// activityTap is what a client or a keeper does with the agent's terminal beside relaying it.
type activityTap struct {
	*screen.Tap
	// printed has a value while the host is to be told of output.
	printed chan struct{}
}

// feel feeds tap, and for a command without hooks tells the host when there is output.
func feel(p host.Plan, hostLink *link, tap *screen.Tap) activityTap {
	f := activityTap{Tap: tap}
	if p.Agent == "" && p.Launch != "" {
		f.printed = make(chan struct{}, 1)
		go func() {
			for range f.printed {
				hostLink.send(message{Printed: true})
				time.Sleep(host.PollInterval / 2)
			}
		}()
	}
	return f
}

// Output takes what the agent prints.
func (f activityTap) Output(output []byte) {
	f.Tap.Output(output)
	select {
	case f.printed <- struct{}{}:
	default:
	}
}
