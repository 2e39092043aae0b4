package policy

import (
	"time"

	"reanchor/protocol"
)

// RenewTime is how long after a hook has asked for a fresh session the host may act on that. The
// hook holds the agent at its boundary for twice as long.
const RenewTime = 10 * time.Second

// TakeOverPrompt is the prompt of a session that continues another's work.
const TakeOverPrompt = "You take over from an earlier session. Go on with the objective in the reanchor brief, from the handoff and what is on disk."

func (w *State) renew(look Observation) Decision {
	asked := w.renewal
	w.renewal = (time.Time{})
	if asked.IsZero() || look.Wall.Sub(asked) > RenewTime || !w.startsAgain() {
		return Decision{}
	}
	order := Decision{Op: Restart, Fresh: true, Handoff: true, Cause: "the context is nearly full"}
	if w.inTurn || w.pursuing {
		order.Prompt = Prompt(TakeOverPrompt)
	}
	return order
}

func (a *attempt) applyPressure(e protocol.Event) {
	if e.Kind == protocol.Pressed && e.Name == protocol.Renew {
		a.renewal = e.Time
	}
}
