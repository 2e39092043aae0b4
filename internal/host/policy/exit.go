package policy

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/host/notify"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	firstBackoff = 600 * time.Millisecond // has a crashed agent running again within a second
	maxBackoff   = time.Minute
	healthyRun   = 5 * time.Minute // of replies from the model, after which earlier failures are forgotten

	resetMargin   = 2 * time.Second  // allows for a server whose clock is behind ours
	ownResumeTime = 5 * time.Minute  // extra time for an agent that continues by itself after a limit
	firstPause    = 30 * time.Second // for a limit with no stated end, and to let a person act first
	maxPause      = 5 * time.Minute

	signalBase = 128
	maxSignal  = 64
	exitUsage  = 2 // the status with which most programs refuse their arguments
)

const goalUnmet = "the agent stopped before meeting its /goal"

// ContinuePrompt is the prompt after a restart.
const ContinuePrompt = "Your last turn was cut short. Continue with the objective in the reanchor brief, starting from what is on disk. " +
	"To know which processes are still running, trust the brief over any other notice."

// retries counts the failures since the last progress.
type retries struct {
	count int
	tree  string // the worktree's digest at the first of them
}

// outage is a usage limit or a fault at the provider, since the model last replied.
type outage struct {
	tries     int
	waited    time.Duration
	until     time.Time // the end of the wait in progress, if there is one
	abandoned time.Time // the time of the failure that was left to the person
}

// Exited decides what follows the end of the agent's process.
func (s *State) Exited(status int, obs Observation) Decision {
	silence := s.checkHooksAtExit(status, obs)
	if silence.Op == End {
		return silence
	}
	decision := s.afterExit(status, obs).withEvents(silence.Record...)
	decision.Notices = append(silence.Notices, decision.Notices...)
	if stop, exceeded := s.BudgetExceeded(obs.Clock); exceeded && decision.Op == Restart {
		return stop
	}
	return decision
}

// afterExit weighs the evidence from the strongest to the weakest. The status comes last, because
// an agent may exit with 0 after a failed turn, and with an error when it is told to stop.
func (s *State) afterExit(status int, obs Observation) Decision {
	stopSignals := []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE}
	failure := s.turn.Failure
	switch {
	// Someone wanted the agent to end. A restart would overrule them.
	case slices.Contains(stopSignals, signalOf(status)):
		return end(status, protocol.Stopped, "")
	case s.personQuit(status):
		return end(status, protocol.Quit, "")

	// The agent gave up on purpose, and would do so again.
	case s.turn.Capped != nil:
		return end(status, protocol.Spent, "the agent reached its own turn or budget limit: "+excerpt(s.turn.Capped.Text))
	case s.turn.GoalImpossible:
		return keepStatus(status)

	// The turn failed, so the work is not done, whatever the status says.
	case failure != nil && s.restartsOnFailure():
		return s.afterFailure(cmp.Or(status, ExitUnmet), obs)
	case failure != nil && status == 0:
		return end(ExitUnmet, protocol.GaveUp, "the agent's turn failed: "+excerpt(failure.Text))

	case status != 0:
		return s.afterError(status, obs)

	case s.turn.Blocker() != "":
		return endAsFailed(0, protocol.Blocked, s.turn.Blocker())

	case s.phaseAwaitsAnswer():
		return s.history.question.end(0)
	case s.turn.PursuingGoal && s.restartsOnFailure() && s.history.question.mayWait():
		return s.history.question.end(ExitUnmet)

	// The agent reports success. An open /goal or --until can still contradict it.
	case s.turn.PursuingGoal && s.restartsOnFailure():
		return s.retry(ExitUnmet, goalUnmet, obs)
	case s.Until != "":
		return Decision{Op: Check}
	}
	return keepStatus(0)
}

// personQuit relies on an interactive agent exiting with 0 only when it is told to.
func (s *State) personQuit(status int) bool {
	announced := s.process.sessionEnd != nil && s.process.sessionEnd.Reason == protocol.Quit
	return announced || s.process.interrupted || s.interactive() && status == 0
}

// afterError decides about a status other than 0 that no failed turn explains. It restarts after a
// crash, but not after an error that would only happen again.
func (s *State) afterError(status int, obs Observation) Decision {
	signal := signalOf(status)
	neverBegan := s.HasAdapter && !s.turn.HookSeen
	switch {
	case !s.restartsOnFailure():
		return keepStatus(status)
	case s.HasAdapter && !s.history.hasSession:
		return keepStatus(status) // There is nothing to resume.
	case s.Resumable && s.Restart == config.RestartAuto && status == exitUsage:
		return keepStatus(status)
	case signal != 0:
		// A process can be killed at any point, so how far it had come does not matter.
		return s.retry(status, fmt.Sprintf("the agent was ended by signal %d (%s)", signal, signal), obs)
	case neverBegan && s.process.resumed:
		return s.retry(status, "the session could not be resumed", obs).withFreshSession()
	case neverBegan:
		return keepStatus(status) // It refused its arguments.
	case s.HasAdapter && s.process.sessionEnd != nil:
		return keepStatus(status) // It shut down in order, as it does at --max-turns.
	}
	return s.retry(status, fmt.Sprintf("the agent exited with status %d", status), obs)
}

// afterFailure decides about a failed turn of an agent that has exited or can be replaced.
func (s *State) afterFailure(status int, obs Observation) Decision {
	failure := s.turn.Failure
	message := excerpt(failure.Text)
	switch {
	case isOutage(failure):
		decision := s.beginWait(status, obs)
		if decision.Op != End {
			decision.Op, decision.Prompt = Restart, Prompt(ContinuePrompt)
		}
		return decision
	case failure.Reason == protocol.Credentials:
		return end(status, protocol.GaveUp, "the agent's credentials were refused: "+message)
	case failure.Reason == protocol.TooLong:
		return s.retry(status, "the conversation is too long to continue", obs).withFreshSession()
	}
	return s.afterRefusal(status, obs)
}

// retry counts a failure, and restarts the agent unless there have been too many without progress.
func (s *State) retry(status int, cause string, obs Observation) Decision {
	tree := obs.Tree()
	if tree != s.retries.tree || s.process.repliedAt.Sub(s.process.began.Wall) >= healthyRun {
		s.retries = retries{tree: tree}
	}
	restarts := s.retries.count
	s.retries.count++
	if restarts >= int(s.MaxRestarts) {
		return end(status, protocol.GaveUp, fmt.Sprintf("%s, after %s without progress", cause, text.Count(restarts, "restart")))
	}
	decision := Decision{Op: Restart, Cause: cause, Failures: s.retries.count, At: obs.Wall.Add(backoff(firstBackoff, restarts, maxBackoff))}
	if s.restartNeedsPrompt() {
		decision.Prompt = Prompt(ContinuePrompt)
	}
	return decision
}

// restartNeedsPrompt is false if the agent was only waiting for the person.
func (s *State) restartNeedsPrompt() bool {
	turnUnfinished := s.turn.InTurn || s.turn.Failure != nil || s.process.promptAfterEscape != ""
	promptUnread := s.process.prompted && !s.turn.HookSeen
	betweenRounds := s.Unattended && s.history.modelReplied && s.PendingCheck() != ""
	hasWorkLeft := (s.turn.PursuingGoal || betweenRounds) && !s.history.question.isCertain()
	return s.Headless || turnUnfinished || promptUnread || hasWorkLeft
}

// beginWait begins to wait out an outage, or gives up if that would take too long.
func (s *State) beginWait(status int, obs Observation) Decision {
	failure, o := s.turn.Failure, &s.outage
	first := time.Second
	if failure.Reason == protocol.Limit || !s.unattended() {
		first = firstPause
	}
	until := obs.Wall.Add(backoff(first, o.tries, maxPause))
	resetAhead := failure.Until.After(obs.Wall)
	if resetAhead {
		until = failure.Until.Add(resetMargin)
	} else if !failure.Until.IsZero() && o.tries == 0 {
		until = obs.Wall.Add(resetMargin) // The limit has just been reset. Try now, but only once.
	}
	message := excerpt(failure.Text)
	o.waited += until.Sub(obs.Wall)
	if o.waited > time.Duration(s.MaxWait) {
		return end(status, protocol.GaveUp, fmt.Sprintf("waiting would take longer than --max-wait %s: %s", s.MaxWait, message))
	}
	o.tries, o.until = o.tries+1, until
	decision := Decision{At: until, Cause: message}.withEvents(event.Waiting(failure.Reason, message, until))
	if failure.Reason == protocol.Limit && (o.tries == 1 || resetAhead) {
		decision = decision.withNotice(notify.WaitingForLimit, message)
	}
	return decision
}

// checkFailure handles a failed turn of an interactive agent. A headless agent exits instead.
func (s *State) checkFailure(obs Observation) Decision {
	failure, o := s.turn.Failure, &s.outage
	waiting := !o.until.IsZero()
	switch {
	case failure == nil && waiting:
		o.until = time.Time{}
		return record(event.Of(protocol.WaitEnded))
	case failure == nil, !s.interactive(), !s.restartsOnFailure(), failure.Time.Equal(o.abandoned):
		return Decision{}
	case obs.Active && !waiting:
		return Decision{} // More details may follow, from the hook or the transcript.
	case !isOutage(failure) && !s.unattended():
		return Decision{} // The person sees the error on the screen.
	case !isOutage(failure):
		return s.afterFailure(ExitUnmet, obs)
	case !waiting:
		decision := s.beginWait(ExitUnmet, obs)
		if decision.Op == End && !s.unattended() {
			o.abandoned = failure.Time
			return notice(notify.GaveUp, decision.Cause)
		}
		return decision
	case obs.Wall.Before(o.until), event.IsRetrying(*failure) && obs.Wall.Before(o.until.Add(ownResumeTime)):
		return Decision{}
	}
	o.until = time.Time{}
	return s.wakeAfterWait(obs).withEvents(event.Of(protocol.WaitEnded))
}

func (s *State) wakeAfterWait(obs Observation) Decision {
	const prompt = "Your last turn failed because of a model provider error, which should be over now. Continue where you left off."
	moved := obs.Moved()
	if moved == "" {
		return s.wake(obs, excerpt(s.turn.Failure.Text), prompt)
	}
	cause := moved + ", so the agent was not woken"
	if s.Unattended {
		return end(ExitUnmet, protocol.Moved, cause)
	}
	s.outage.abandoned = s.turn.Failure.Time
	return notice(notify.GaveUp, cause).withEvents(event.Warned(cause))
}

// keepStatus ends the launch as if the agent had run without reanchor.
func keepStatus(status int) Decision { return Decision{Op: End, Status: status} }

// signalOf returns the signal that a shell-style exit status stands for, or 0.
func signalOf(status int) syscall.Signal {
	if status <= signalBase || status > signalBase+maxSignal {
		return 0
	}
	return syscall.Signal(status - signalBase)
}

func isOutage(failure *protocol.Event) bool {
	return failure.Reason == protocol.Limit || failure.Reason == protocol.Server
}

func backoff(first time.Duration, doublings int, limit time.Duration) time.Duration {
	return min(first<<min(doublings, 20), limit)
}
