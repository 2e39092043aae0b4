package recovery

import (
	"reanchor/internal/store/event"
	"reanchor/internal/work/repeat"
	"reanchor/protocol"
)

// callReturned returns the event from which the host notices a loop. It looks for one only in an unattended run.
func callReturned(c call) []protocol.Event {
	current := c.log.current
	if !current.Hosted() || !current.Headless && !current.PursuingGoal && !c.log.perCall().Unattended {
		return nil
	}
	return event.List(repeat.Returned(c.Tool, c.Dir, c.reported(protocol.CommandEnded)))
}
