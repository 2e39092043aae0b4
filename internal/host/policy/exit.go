package policy

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/host/notify"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	// firstBackoff has a crashed agent running again within a second.
	firstBackoff = 600 * time.Millisecond
	maxBackoff   = time.Minute
	// healthyRun is how long the model must have gone on answering for earlier failures to be forgiven.
	healthyRun = 5 * time.Minute
	signalBase = 128
	maxSignal  = 64
	// exitUsage is the status by which most programs refuse their arguments.
	exitUsage = 2
)

const goalUnmet = "the agent stopped with its /goal unmet"

// ContinuePrompt is the prompt after a restart.
const ContinuePrompt = "Your last turn was cut short. Go on with the objective in the reanchor brief, from what is on disk. For which processes still run, trust the brief over any other notice."

// Exited decides what follows the end of the agent's process.
func (w *State) Exited(status int, obs Observation) Decision {
	decision := w.afterExit(status, obs)
	if overdrawn, over := w.BudgetExceeded(obs.Clock); over && decision.Op == Restart {
		return overdrawn
	}
	return decision
}

func (w *State) afterExit(status int, obs Observation) Decision {
	var signal syscall.Signal
	if status > signalBase && status <= signalBase+maxSignal {
		signal = syscall.Signal(status - signalBase)
	}
	asItIs := Decision{Op: End, Status: status}
	switch {
	case slices.Contains([]syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE}, signal):
		return end(status, protocol.Stopped, "")
	case w.interrupted, w.farewell != nil && w.farewell.Reason == protocol.Quit, w.hasScreen() && status == 0:
		return end(status, protocol.Quit, "")
	case w.capped != nil:
		return end(status, protocol.Spent, "the agent reached the cap that it was given: "+text.Short(w.capped.Text, maxCause))
	case w.impossible:
		return asItIs
	case w.failure != nil && w.restarts():
		return w.afterFailure(cmp.Or(status, ExitUnmet), obs)
	case w.failure != nil && status == 0:
		return end(ExitUnmet, protocol.GaveUp, "the agent's turn failed: "+text.Short(w.failure.Text, maxCause))
	case status == 0 && w.pursuing && w.restarts():
		return w.retry(ExitUnmet, goalUnmet, obs)
	case status == 0 && w.Until != "" && w.failure == nil:
		return Decision{Op: Check}
	case status == 0, !w.restarts(), w.HasAdapter && !w.session:
		return asItIs
	case w.Resumable && w.Restart == config.RestartAuto && status == exitUsage:
		return asItIs
	case signal != 0:
		return w.retry(status, fmt.Sprintf("the agent was ended by signal %d (%s)", signal, signal), obs)
	case w.HasAdapter && !w.heard && w.resumed:
		return withFreshSession(w.retry(status, "the session could not be resumed", obs))
	case w.HasAdapter && (!w.heard || w.farewell != nil):
		return asItIs // It refused its arguments, or left in good order, as at --max-turns.
	}
	return w.retry(status, fmt.Sprintf("the agent exited %d", status), obs)
}

// afterFailure decides for an agent whose turn failed, and that is gone or is to be replaced.
func (w *State) afterFailure(status int, obs Observation) Decision {
	message := text.Short(w.failure.Text, maxCause)
	switch reason := w.failure.Reason; {
	case reason == protocol.Limit, reason == protocol.Server:
		decision := w.waitOut(status, obs)
		if decision.Op != End {
			decision.Op, decision.Prompt = Restart, Prompt(ContinuePrompt)
		}
		return decision
	case reason == protocol.Credentials:
		return end(status, protocol.GaveUp, "the agent's credentials were refused: "+message)
	case reason == protocol.TooLong:
		return withFreshSession(w.retry(status, "the conversation is too long to go on with", obs))
	case !w.everReplied && !w.resumed:
		return end(status, protocol.GaveUp, "the agent's first request was refused: "+message)
	}
	return w.retry(status, "the agent's turn failed: "+message, obs)
}

// retry counts a failure, and restarts unless there have been too many without progress.
func (w *State) retry(status int, cause string, obs Observation) Decision {
	if tree := obs.Tree(); tree != w.failedOn || w.repliedAt.Sub(w.began.Wall) >= healthyRun {
		w.failures, w.failedOn = 0, tree
	}
	w.failures++
	if w.failures > int(w.MaxRestarts) {
		return end(status, protocol.GaveUp, fmt.Sprintf("%s, after %s without progress", cause, text.Count(w.failures-1, "restart")))
	}
	decision := Decision{Op: Restart, Cause: cause, Failures: w.failures, At: obs.Wall.Add(backoff(firstBackoff, w.failures-1, maxBackoff))}
	if w.Headless || w.inTurn || w.pursuing || w.failure != nil || w.escaped != "" || !w.heard && w.owesTurn || w.owesRound() {
		decision.Prompt = Prompt(ContinuePrompt)
	}
	return decision
}

func withFreshSession(decision Decision) Decision {
	decision.Fresh = true
	return decision
}

func backoff(first time.Duration, doublings int, limit time.Duration) time.Duration {
	return min(first<<min(doublings, 20), limit)
}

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
func (w *State) waitOut(status int, obs Observation) Decision {
	failure, o := w.failure, &w.outage
	first := time.Second
	if failure.Reason == protocol.Limit || !w.unattended() {
		first = firstPause
	}
	until := obs.Wall.Add(backoff(first, o.tries, maxPause))
	// A reset that has just passed is tried at once, but only once.
	if failure.Until.After(obs.Wall) || !failure.Until.IsZero() && o.tries == 0 {
		until = later(failure.Until, obs.Wall).Add(resetMargin)
	}
	message := text.Short(failure.Text, maxCause)
	o.waited += until.Sub(obs.Wall)
	if o.waited > time.Duration(w.MaxWait) {
		return end(status, protocol.GaveUp, fmt.Sprintf("waiting would take longer than --max-wait %s: %s", w.MaxWait, message))
	}
	o.tries, o.until = o.tries+1, until
	decision := Decision{At: until, Cause: message}.withEvents(protocol.Event{Kind: protocol.Waiting, Reason: failure.Reason, Text: message, Until: until})
	if failure.Reason == protocol.Limit && (o.tries == 1 || failure.Until.After(obs.Wall)) {
		decision = decision.withNotice(notify.WaitingForLimit, message)
	}
	return decision
}

// mindFailure looks after a screen whose turn failed. A headless agent exits instead.
func (w *State) mindFailure(obs Observation) Decision {
	failure, o := w.failure, &w.outage
	switch {
	case failure == nil && !o.until.IsZero():
		o.until = time.Time{}
		return Decision{}.withEvents(protocol.Event{Kind: protocol.WaitEnded})
	case failure == nil, !w.hasScreen(), !w.restarts(), failure.Time.Equal(o.abandoned):
		return Decision{}
	case obs.Active && o.until.IsZero():
		return Decision{} // The hook and the transcript each tell a part.
	case failure.Reason != protocol.Limit && failure.Reason != protocol.Server:
		if !w.unattended() {
			return Decision{} // The person reads the error on the screen.
		}
		return w.afterFailure(ExitUnmet, obs)
	case o.until.IsZero():
		decision := w.waitOut(ExitUnmet, obs)
		if decision.Op == End && !w.unattended() {
			o.abandoned = failure.Time
			return Decision{}.withNotice(notify.GaveUp, decision.Cause)
		}
		return decision
	case obs.Wall.Before(o.until), failure.Name == protocol.ByItself && obs.Wall.Before(o.until.Add(ownResumeTime)):
		return Decision{}
	}
	o.until = time.Time{}
	if moved := obs.Moved(); moved != "" {
		decision := end(ExitUnmet, protocol.Moved, moved+", so the agent was not woken")
		if !w.Unattended {
			o.abandoned, decision = failure.Time, Decision{}.withNotice(notify.GaveUp, decision.Cause).withEvents(protocol.Event{Kind: protocol.Warned, Text: decision.Cause})
		}
		return decision.withEvents(protocol.Event{Kind: protocol.WaitEnded})
	}
	return w.wake(obs, text.Short(failure.Text, maxCause), "Your last turn failed on an error of the provider's, which should have passed. Go on where you left off.").
		withEvents(protocol.Event{Kind: protocol.WaitEnded})
}

// wake starts a turn on an idle screen. If that turn never begins, it is a stall like any other.
func (w *State) wake(obs Observation, cause, prompt string) Decision {
	w.inTurn, w.failure, w.stop, w.escaped, w.promptedAt, w.stall.since = true, nil, nil, "", obs.Wall, obs.Awake
	return Decision{Op: Wake, Cause: cause, Prompt: Prompt(prompt)}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
