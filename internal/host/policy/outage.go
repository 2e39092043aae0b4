package policy

import (
	"fmt"
	"time"

	"reanchor/internal/host/notify"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	// resetMargin allows for a server whose clock is behind ours.
	resetMargin = 2 * time.Second
	// ownResumeTime is how long past the reset an agent that goes on by itself is given to do so.
	ownResumeTime = 5 * time.Minute
	// firstPause begins the backoff for a limit with no stated end, and lets a person who is there act first.
	firstPause = 30 * time.Second
	maxPause   = 5 * time.Minute
)

// outage is a limit or a fault of the provider's, since the model last answered.
type outage struct {
	tries  int
	waited time.Duration
	// until ends the wait in progress, if there is one.
	until time.Time
	// abandoned is the time of the failure that is left to the person.
	abandoned time.Time
}

// waitOut begins a wait, or gives up if that would take too long.
func (w *State) waitOut(status int, look Observation) Decision {
	failure, o := w.failure, &w.outage
	first := time.Second
	if failure.Reason == protocol.Limit || !w.unattended() {
		first = firstPause
	}
	until := look.Wall.Add(backoff(first, o.tries, maxPause))
	// A reset that has just passed is tried at once, but only once.
	if failure.Until.After(look.Wall) || !failure.Until.IsZero() && o.tries == 0 {
		until = later(failure.Until, look.Wall).Add(resetMargin)
	}
	said := text.Short(failure.Text, maxCause)
	o.waited += until.Sub(look.Wall)
	if o.waited > time.Duration(w.MaxWait) {
		return end(status, protocol.GaveUp, fmt.Sprintf("waiting would take longer than --max-wait %s: %s", w.MaxWait, said))
	}
	o.tries, o.until = o.tries+1, until
	order := Decision{At: until, Cause: said}.recording(protocol.Event{Kind: protocol.Waiting, Reason: failure.Reason, Text: said, Until: until})
	if failure.Reason == protocol.Limit && (o.tries == 1 || failure.Until.After(look.Wall)) {
		order = order.telling(notify.WaitingForLimit, said)
	}
	return order
}

// mindFailure looks after a screen whose turn failed. A headless agent exits instead.
func (w *State) mindFailure(look Observation) Decision {
	failure, o := w.failure, &w.outage
	switch {
	case failure == nil && !o.until.IsZero():
		o.until = time.Time{}
		return Decision{}.recording(protocol.Event{Kind: protocol.WaitEnded})
	case failure == nil, !w.hasScreen(), !w.restarts(), failure.Time.Equal(o.abandoned):
		return Decision{}
	case look.Active && o.until.IsZero():
		return Decision{} // The hook and the transcript each tell a part.
	case failure.Reason != protocol.Limit && failure.Reason != protocol.Server:
		if !w.unattended() {
			return Decision{} // The person reads the error on the screen.
		}
		return w.afterFailure(ExitUnmet, look)
	case o.until.IsZero():
		order := w.waitOut(ExitUnmet, look)
		if order.Op == End && !w.unattended() {
			o.abandoned = failure.Time
			return Decision{}.telling(notify.GaveUp, order.Cause)
		}
		return order
	case look.Wall.Before(o.until), failure.Name == protocol.ByItself && look.Wall.Before(o.until.Add(ownResumeTime)):
		return Decision{}
	}
	o.until = time.Time{}
	if moved := look.Moved(); moved != "" {
		order := end(ExitUnmet, protocol.Moved, moved+", so the agent was not woken")
		if !w.Unattended {
			o.abandoned, order = failure.Time, Decision{}.telling(notify.GaveUp, order.Cause).recording(protocol.Event{Kind: protocol.Warned, Text: order.Cause})
		}
		return order.recording(protocol.Event{Kind: protocol.WaitEnded})
	}
	return w.wake(look, text.Short(failure.Text, maxCause), "Your last turn failed on an error of the provider's, which should have passed. Go on where you left off.").
		recording(protocol.Event{Kind: protocol.WaitEnded})
}

// wake starts a turn on an idle screen. If that turn never begins, it is a stall like any other.
func (w *State) wake(look Observation, cause, prompt string) Decision {
	w.inTurn, w.failure, w.stop, w.escaped, w.promptedAt, w.stall.since = true, nil, nil, "", look.Wall, look.Awake
	return Decision{Op: Wake, Cause: cause, Prompt: Prompt(prompt)}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
