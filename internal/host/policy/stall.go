package policy

import (
	"cmp"
	"fmt"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/host/notify"
	"reanchor/internal/store/event"
	"reanchor/protocol"
)

const (
	defaultStall  = 30 * time.Minute // how long an unattended agent may show no progress
	maxStepTime   = 5 * time.Minute  // between two steps against one stall
	maxSampleTime = 15 * time.Second // between two samples of a quiet agent's commands
	idleShare     = 50               // an idle server may use 1/idleShare of a processor
	startUpTime   = time.Minute      // for an agent with a prompt to run its first hook
	personTime    = 30 * time.Second // for a person to answer a dialog before being notified
	settleTime    = 2 * time.Second  // for the screen to settle after our Escape
)

// stall measures how long nothing has happened. Its times are on Clock.Awake.
type stall struct {
	since           time.Duration // when the timer last restarted
	activeAt        time.Duration // when the agent last did anything, or we pressed a key
	steps           int           // taken since the model last replied; activity does not count, as each step causes some
	sample          Work
	sampledAt       time.Duration
	startUpReported bool
}

// stallTime returns zero if stalls are not detected.
func (s *State) stallTime() time.Duration {
	switch {
	case s.Stall != nil:
		return time.Duration(*s.Stall)
	case s.Hooked && s.unattended():
		return defaultStall
	}
	return 0
}

// quietFor reports whether nothing has happened for limit. Processor time counts as progress only
// while the agent waits for its commands, so that a busy server cannot hide a hung request.
func (s *State) quietFor(limit time.Duration, obs Observation) bool {
	timer, interval := &s.stall, min(limit/4, maxSampleTime)
	passed := obs.Awake - timer.sampledAt
	if passed >= interval && obs.Awake-timer.since >= interval {
		work := obs.Work()
		awaited := len(s.turn.Open) > 0 || !s.turn.InTurn
		busy := (work.CPU - timer.sample.CPU).Abs() > min(passed, 2*maxSampleTime)/idleShare
		if work.Verifying || awaited && busy {
			timer.since = obs.Awake
		}
		timer.sample, timer.sampledAt = work, obs.Awake
	}
	return obs.Awake-timer.since >= limit
}

// checkStall nudges, then interrupts, then restarts an agent that should be working and is not.
func (s *State) checkStall(obs Observation) Decision {
	if s.interactive() && !s.turn.HookSeen {
		return s.checkStartUp(obs)
	}
	timer, limit := &s.stall, s.stallTime()
	working := s.turn.InTurn || s.unattended() && s.turn.AwaitsBackground() && !s.history.question.mayWait()
	idle := s.interactive() && (s.turn.Failure != nil || !working)
	if limit == 0 || idle || s.dialog.isOpen() {
		timer.since = obs.Awake
		return Decision{}
	}
	cause := fmt.Sprintf("no progress for %s", config.Duration(limit))
	if timer.steps > 0 {
		limit = min(limit, maxStepTime)
	}
	if !s.quietFor(limit, obs) {
		return Decision{}
	}
	timer.since, timer.steps = obs.Awake, timer.steps+1
	step := func(response string) protocol.Event { return event.Intervened(protocol.Stall, response, cause) }
	advice := "There has been " + cause + ". If a command hangs or waits for input, stop it and try another approach. Continue with the objective."
	switch {
	case s.Headless && s.turn.Stop != nil:
		return dismiss("the agent's last turn is over, and the processes that it left running are idle")
	case s.interactive() && !s.turn.InTurn:
		return s.wake(obs, cause, advice).withEvents(step(protocol.Nudge))
	case timer.steps == 1 && s.Hooked:
		return record(step(protocol.Nudge), event.Posted(advice))
	case timer.steps == 2 && s.interactive(): // A headless agent has only one turn, so it skips this step.
		s.process.promptAfterEscape = "Your turn was interrupted by reanchor, not by the user. " + advice
		timer.activeAt = obs.Awake
		return Decision{Op: Escape}.withEvents(step(protocol.Interrupt))
	case !s.restartsOnFailure():
		return end(ExitUnmet, protocol.GaveUp, cause).withEvents(step(protocol.End))
	}
	return s.retry(ExitUnmet, cause, obs).withEvents(step(protocol.Relaunch))
}

// checkStartUp reports an interactive agent that has not begun on its prompt. A question about trust
// or a login comes before any hook, and only the person may answer it.
func (s *State) checkStartUp(obs Observation) Decision {
	overdue := s.Hooked && s.process.prompted && obs.Awake-s.process.began.Awake >= startUpTime
	if !overdue || !s.Unattended || s.stall.startUpReported {
		return Decision{}
	}
	s.stall.startUpReported = true
	const warning = "the agent has not started working, and may be showing a question in its terminal"
	decision := record(event.Warned(warning))
	decision.Notices = []notify.Event{{Kind: notify.WaitingForApproval, Text: warning, IsOnScreen: true}}
	return decision
}

func (s *State) wakeAfterEscape(obs Observation) Decision {
	if s.process.promptAfterEscape == "" || obs.Awake-s.stall.activeAt < settleTime {
		return Decision{}
	}
	return s.wake(obs, "its turn was interrupted", s.process.promptAfterEscape)
}

// checkDialog reports a dialog, and later declines it if it blocks an unattended run. It never accepts one.
func (s *State) checkDialog(obs Observation) Decision {
	d := &s.dialog
	if !d.isOpen() {
		return Decision{}
	}
	d.seenAt = cmp.Or(d.seenAt, obs.Awake)
	waited, question := obs.Awake-d.seenAt, cmp.Or(d.question, excerpt(cmp.Or(d.opened.Text, d.opened.Name)))
	report := !d.reported && (s.unattended() || waited >= personTime)
	decline := d.reported && s.unattended() && s.DialogWait > 0 && waited >= time.Duration(s.DialogWait)
	forMessage := s.dialogBlocksMessage(obs)
	switch {
	case !report && !decline && !forMessage:
		return Decision{}
	case len(s.turn.Open) > 0 && obs.Work().Newest.After(d.opened.Time):
		*d = dialog{} // The person said yes, and the command is running.
		return Decision{}
	case report && !forMessage:
		d.reported = true
		asks := notify.Event{Kind: notify.WaitingForApproval, Text: "the agent asks: " + question, Question: d.question, IsOnScreen: true}
		return Decision{Notices: []notify.Event{asks}}
	}
	isAnswered := forMessage && d.question != ""
	*d, s.stall.activeAt = dialog{}, obs.Awake
	switch {
	case s.turn.Failure != nil:
	case forMessage:
		s.process.promptAfterEscape = "Your dialog was closed by reanchor, not by the user. " + InputPrompt
	default:
		s.process.promptAfterEscape = "Nobody is there to answer, so reanchor declined the dialog and noted it for the user. " +
			"Do not ask again or work around it. Continue with what you can do without it."
	}
	if isAnswered {
		return Decision{Op: Escape}
	}
	return Decision{Op: Escape}.withEvents(event.Intervened(protocol.Dialog, protocol.Decline, question))
}

// dialog is a question on the screen that only a person can answer.
type dialog struct {
	opened   protocol.Event
	question string // with its options, if the dialog asks for an answer and not for a permission
	seenAt   time.Duration
	reported bool
}

func (d *dialog) isOpen() bool { return d.opened.Kind != "" }

// apply closes a dialog at the next activity in its context, because no agent reports the answer.
func (d *dialog) apply(e protocol.Event) {
	switch e.Kind {
	case protocol.Asked:
		d.question = e.Text
	case protocol.DialogOpened:
		if !d.isOpen() {
			*d = dialog{opened: e, question: d.question}
		}
	case protocol.CommandEnded, protocol.FileEdited, protocol.Answered, protocol.Planned,
		protocol.Measured, protocol.SubagentEnded, protocol.TurnEnded:
		if e.Kind == protocol.Measured && !d.isOpen() {
			break // The reply that asks a question may be measured after the hook has reported it.
		}
		if e.Subagent == d.opened.Subagent && e.Time.After(d.opened.Time) {
			*d = dialog{}
		}
	case protocol.Prompted, protocol.TurnInterrupted:
		if e.Time.After(d.opened.Time) {
			*d = dialog{}
		}
	}
}
