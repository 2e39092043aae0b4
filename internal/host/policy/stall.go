package policy

import (
	"cmp"
	"fmt"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/host/notify"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	// maxStepTime is the most that passes between one step against a stall and the next.
	maxStepTime = 5 * time.Minute
	// maxSampleTime is the most that passes between two looks at the commands of a quiet agent.
	maxSampleTime = 15 * time.Second
	// idleShare is the part of a processor, as a divisor, that an idle server may use.
	idleShare = 50
	// startUpTime is how long an agent with a prompt may take to run its first hook.
	startUpTime = time.Minute
)

// stall is how long nothing has happened.
type stall struct {
	since time.Duration
	// stirred is when the agent last did anything, or had a key pressed.
	stirred time.Duration
	// step counts those taken since the model last answered. Each of them stirs the agent, too.
	step int
	// work is the latest sample, taken at sampled.
	work    Work
	sampled time.Duration
	// reported is set once the person has been told that the agent has not begun.
	reported bool
}

func (s *stall) note(obs Observation) {
	if obs.Active {
		s.since, s.stirred = obs.Awake, obs.Awake
	}
}

// quietFor says whether nothing has happened for limit. Processor time counts only while the agent
// waits for its commands: a busy server must not hide a response that hangs.
func (w *State) quietFor(limit time.Duration, obs Observation) bool {
	s, pace := &w.stall, min(limit/4, maxSampleTime)
	if passed := obs.Awake - s.sampled; passed >= pace && obs.Awake-s.since >= pace {
		work := obs.Work()
		awaited := len(w.open) > 0 || !w.inTurn
		if work.Verifying || awaited && (work.CPU-s.work.CPU).Abs() > min(passed, 2*maxSampleTime)/idleShare {
			s.since = obs.Awake
		}
		s.work, s.sampled = work, obs.Awake
	}
	return obs.Awake-s.since >= limit
}

// checkStall nudges, then interrupts, then restarts an agent that should be working and is not.
func (w *State) checkStall(obs Observation) Decision {
	s, limit := &w.stall, w.stallTime()
	if w.hasScreen() && !w.heard {
		return w.mindStartUp(obs)
	}
	working := w.inTurn || w.unattended() && w.awaitsBackground()
	waits := w.dialog.open() || w.hasScreen() && (w.failure != nil || !working)
	if limit == 0 || waits {
		s.since = obs.Awake
		return Decision{}
	}
	cause := fmt.Sprintf("no progress for %s", config.Duration(limit))
	if s.step > 0 {
		limit = min(limit, maxStepTime)
	}
	if !w.quietFor(limit, obs) {
		return Decision{}
	}
	s.since, s.step = obs.Awake, s.step+1
	step := func(name string) protocol.Event { return intervened(protocol.Stall, name, cause) }
	advice := "There has been " + cause + ". If a command hangs or waits for input, end it and take another way. Go on with the objective."
	switch {
	case w.Headless && w.stop != nil:
		return Decision{Op: Dismiss}.withEvents(intervened(protocol.Linger, protocol.End, "the agent's last turn is over, and what it left running does nothing"))
	case w.hasScreen() && !w.inTurn:
		return w.wake(obs, cause, advice).withEvents(step(protocol.Nudge))
	case s.step == 1 && w.Hooked:
		return Decision{}.withEvents(step(protocol.Nudge), letter(advice))
	case s.step == 2 && w.hasScreen():
		w.escaped = "reanchor interrupted your turn, and the user did not. " + advice
		s.stirred = obs.Awake
		return Decision{Op: Escape}.withEvents(step(protocol.Interrupt))
	case !w.restarts():
		return end(ExitUnmet, protocol.GaveUp, cause).withEvents(step(protocol.End))
	}
	// A headless agent has no turn to interrupt but its only one, so the last two steps are one.
	return w.retry(ExitUnmet, cause, obs).withEvents(step(protocol.Relaunch))
}

// mindStartUp tells of a screen that never took up its prompt. A question about trust or a login
// comes before any hook, and is the person's to answer.
func (w *State) mindStartUp(obs Observation) Decision {
	if !w.Hooked || !w.owesTurn || !w.Unattended || w.stall.reported || obs.Awake-w.began.Awake < startUpTime {
		return Decision{}
	}
	w.stall.reported = true
	const what = "the agent has not begun, and may be asking something; see `reanchor attach`"
	return Decision{}.withEvents(protocol.Event{Kind: protocol.Warned, Text: what}).withNotice(notify.WaitingForApproval, what)
}

// followEscape sets the agent going again, once the screen has come to rest after our key.
func (w *State) followEscape(obs Observation) Decision {
	const settleTime = 2 * time.Second
	if w.escaped == "" || obs.Awake-w.stall.stirred < settleTime {
		return Decision{}
	}
	return w.wake(obs, "its turn was interrupted", w.escaped)
}

// personTime is how long a person who should be there has to answer before they are notified.
const personTime = 30 * time.Second

// dialog is a question on the screen that only a person can answer.
type dialog struct {
	opened protocol.Event
	// seen is when it was first looked at.
	seen     time.Duration
	reported bool
}

func (d *dialog) open() bool { return d.opened.Kind != "" }

// apply closes a dialog at the next sign of life from its context, since no agent reports the answer.
func (d *dialog) apply(e protocol.Event) {
	switch e.Kind {
	case protocol.DialogOpened:
		if !d.open() {
			*d = dialog{opened: e}
		}
	case protocol.CommandEnded, protocol.FileEdited, protocol.Answered, protocol.Planned, protocol.Measured, protocol.SubagentEnded, protocol.TurnEnded:
		if e.Subagent == d.opened.Subagent && e.Time.After(d.opened.Time) {
			*d = dialog{}
		}
	case protocol.Prompted, protocol.TurnInterrupted:
		if e.Time.After(d.opened.Time) {
			*d = dialog{}
		}
	}
}

// mindDialog tells of a dialog, and declines one that blocks an unattended run. It never accepts.
func (w *State) mindDialog(obs Observation) Decision {
	d := &w.dialog
	if !d.open() {
		return Decision{}
	}
	d.seen = cmp.Or(d.seen, obs.Awake)
	waited, what := obs.Awake-d.seen, text.Short(cmp.Or(d.opened.Text, d.opened.Name), maxCause)
	reports := !d.reported && (w.unattended() || waited >= personTime)
	declines := d.reported && w.unattended() && w.DialogWait > 0 && waited >= time.Duration(w.DialogWait)
	switch {
	case !reports && !declines:
		return Decision{}
	case len(w.open) > 0 && obs.Work().Newest.After(d.opened.Time):
		*d = dialog{} // The person said yes, and the command is running.
		return Decision{}
	case reports:
		d.reported = true
		return Decision{}.withNotice(notify.WaitingForApproval, "the agent asks: "+what)
	}
	*d, w.stall.stirred = dialog{}, obs.Awake
	if w.failure == nil {
		w.escaped = "Nobody is there to answer, so reanchor declined the dialog and noted it for the user. Do not ask again or work around it. Go on with what you can do without it."
	}
	return Decision{Op: Escape}.withEvents(intervened(protocol.Dialog, protocol.Decline, what))
}
