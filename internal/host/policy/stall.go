package policy

import (
	"fmt"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/host/notify"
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

func (s *stall) note(look Observation) {
	if look.Active {
		s.since, s.stirred = look.Awake, look.Awake
	}
}

// quietFor says whether nothing has happened for limit. Processor time counts only while the agent
// waits for its commands: a busy server must not hide a response that hangs.
func (w *State) quietFor(limit time.Duration, look Observation) bool {
	s, pace := &w.stall, min(limit/4, maxSampleTime)
	if passed := look.Awake - s.sampled; passed >= pace && look.Awake-s.since >= pace {
		work := look.Work()
		awaited := len(w.open) > 0 || !w.inTurn
		if work.Verifying || awaited && (work.CPU-s.work.CPU).Abs() > min(passed, 2*maxSampleTime)/idleShare {
			s.since = look.Awake
		}
		s.work, s.sampled = work, look.Awake
	}
	return look.Awake-s.since >= limit
}

// checkStall nudges, then interrupts, then restarts an agent that should be working and is not.
func (w *State) checkStall(look Observation) Decision {
	s, limit := &w.stall, w.stallTime()
	if w.hasScreen() && !w.heard {
		return w.mindStartUp(look)
	}
	working := w.inTurn || w.unattended() && w.awaitsBackground()
	waits := w.dialog.open() || w.hasScreen() && (w.failure != nil || !working)
	if limit == 0 || waits {
		s.since = look.Awake
		return Decision{}
	}
	cause := fmt.Sprintf("no progress for %s", config.Duration(limit))
	if s.step > 0 {
		limit = min(limit, maxStepTime)
	}
	if !w.quietFor(limit, look) {
		return Decision{}
	}
	s.since, s.step = look.Awake, s.step+1
	step := func(name string) protocol.Event { return intervened(protocol.Stall, name, cause) }
	advice := "There has been " + cause + ". If a command hangs or waits for input, end it and take another way. Go on with the objective."
	switch {
	case w.Headless && w.stop != nil:
		return Decision{Op: Dismiss}.recording(intervened(protocol.Linger, protocol.End, "the agent's last turn is over, and what it left running does nothing"))
	case w.hasScreen() && !w.inTurn:
		return w.wake(look, cause, advice).recording(step(protocol.Nudge))
	case s.step == 1 && w.Hooked:
		return Decision{}.recording(step(protocol.Nudge), letter(advice))
	case s.step == 2 && w.hasScreen():
		w.escaped = "reanchor interrupted your turn, and the user did not. " + advice
		s.stirred = look.Awake
		return Decision{Op: Escape}.recording(step(protocol.Interrupt))
	case !w.restarts():
		return end(ExitUnmet, protocol.GaveUp, cause).recording(step(protocol.End))
	}
	// A headless agent has no turn to interrupt but its only one, so the last two steps are one.
	return w.retry(ExitUnmet, cause, look).recording(step(protocol.Relaunch))
}

// mindStartUp tells of a screen that never took up its prompt. A question about trust or a login
// comes before any hook, and is the person's to answer.
func (w *State) mindStartUp(look Observation) Decision {
	if !w.Hooked || !w.owesTurn || !w.Unattended || w.stall.reported || look.Awake-w.began.Awake < startUpTime {
		return Decision{}
	}
	w.stall.reported = true
	const what = "the agent has not begun, and may be asking something; see `reanchor attach`"
	return Decision{}.recording(protocol.Event{Kind: protocol.Warned, Text: what}).telling(notify.WaitingForApproval, what)
}

// followEscape sets the agent going again, once the screen has come to rest after our key.
func (w *State) followEscape(look Observation) Decision {
	const settleTime = 2 * time.Second
	if w.escaped == "" || look.Awake-w.stall.stirred < settleTime {
		return Decision{}
	}
	return w.wake(look, "its turn was interrupted", w.escaped)
}
