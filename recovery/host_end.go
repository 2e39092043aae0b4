package recovery

import (
	"context"
	"time"

	"reanchor/internal/sys/procs"
)

const hostPollInterval = 100 * time.Millisecond

// untilHostEnds returns a context for the person's checks, which must not outlive the launch's host. An agent that is
// ended may leave its hooks running.
func (c call) untilHostEnds(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	if !c.log.current.Hosted() {
		return ctx, cancel
	}
	host, launch := c.log.current.Host, c.log.launch
	go func() {
		defer cancel()
		for procs.Alive(host) || launch.Locked() { // In a container, only the lock shows the host.
			select {
			case <-ctx.Done():
				return
			case <-time.After(hostPollInterval):
			}
		}
	}()
	return ctx, cancel
}
