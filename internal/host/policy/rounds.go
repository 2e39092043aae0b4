package policy

import (
	"cmp"
	"fmt"
	"time"

	"reanchor/internal/host/notify"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	maxUnchangedRounds = 3
	goalResumeTime     = 5 * time.Minute // for a /goal to begin its next turn by itself

	taskPrompt      = "Do the one task that the reanchor brief gives under Objective, then stop."
	reviewPrompt    = "Review the work that the reanchor brief describes. Change nothing. Put your findings in your last message."
	nextRoundPrompt = "The user's check does not pass yet; its output comes with this message. " +
		"Continue with the objective until it does. Fix the cause, and do not change the check."
	nothingChangedPrompt = "No file or commit has changed in this task. If it is done anyway, say why in a sentence and stop. If not, do it now."
)

// rounds is the progress of --until. A round is the agent's work, followed by one run of the check.
type rounds struct {
	count, unchanged int
	tree             string // the worktree's digest after the last round, or else the check's output
	passed           bool   // the check passed, and no turn has begun since
	over             bool   // the person has taken over, and no more rounds follow
}

// checkStop handles an agent whose turn has ended, and that is still running.
func (s *State) checkStop(obs Observation) Decision {
	switch {
	case s.turn.Stop == nil, obs.Active:
		return Decision{}
	case s.turn.AwaitsBackground() && (s.Headless || !s.history.question.needsAnswer()):
		return Decision{}
	case s.Headless:
		return s.checkLinger(obs)
	case s.turn.Blocker() != "":
		return s.acceptBlocker()
	case s.turn.PursuingGoal:
		return s.checkIdleGoal(obs)
	}
	s.turn.Stop = nil // The rest acts only once on each stop.
	asked := s.history.question
	gaveUp := s.turn.GoalImpossible || s.turn.Capped != nil
	checkDue := s.Until != "" && !s.rounds.over && (s.Unattended || !asked.isCertain())
	reviewDue := s.Review && s.Unattended && s.canRestart()
	switch {
	case s.phaseAwaitsAnswer() && s.KeepGoing:
		return asked.end(0)
	case s.phaseAwaitsAnswer():
		return asked.notice()
	case checkDue && !gaveUp:
		return Decision{Op: Check}
	case reviewDue && !gaveUp:
		return Decision{Op: End}
	case s.history.reviewing:
		return Decision{Op: End} // The reviewer is done, even if it offers to fix what it found.
	case !s.Unattended:
		return Decision{}
	case asked.isCertain():
		return asked.notice()
	}
	return notice(notify.Finished, "the agent has ended its turn, and its interactive session is still open")
}

// acceptBlocker presses an agent on a screen no further once it has given up.
func (s *State) acceptBlocker() (decision Decision) {
	blocker := s.turn.Blocker()
	s.turn.Stop = nil
	switch {
	case s.Unattended && (s.Until != "" || s.Review):
		return endAsFailed(0, protocol.Blocked, blocker)
	case s.unattended() || s.Until != "":
		decision.Notices = []notify.Event{BlockedNotice(blocker)}
	}
	return decision
}

func BlockedNotice(blocker string) notify.Event {
	return notify.Event{Kind: notify.GaveUp, Text: "the agent is blocked: " + blocker, Blocked: blocker}
}

// checkLinger frees a headless agent that has finished, but waits for a server that it started. It
// stops the server first, because Claude Code prints no result if it is stopped itself.
func (s *State) checkLinger(obs Observation) Decision {
	tasks := event.BackgroundTasks(*s.turn.Stop)
	if s.Linger == 0 || tasks == 0 {
		return Decision{}
	}
	quiet := s.quietFor(time.Duration(s.Linger), obs)
	if !quiet || s.stall.sample.Servers < tasks {
		return Decision{}
	}
	if s.process.serversEnded {
		return dismiss("the agent has finished, but a background server keeps it running")
	}
	s.process.serversEnded, s.stall.since = true, obs.Awake
	return Decision{Op: EndServers}.withEvents(
		event.Intervened(protocol.Linger, protocol.Nudge, "a background server kept the finished agent running, so the server was stopped"),
		event.Posted("You have finished, so reanchor stopped the server that you left running in the background. "+
			"Do not start it again. Repeat your final answer in full, and stop."))
}

func dismiss(cause string) Decision {
	return Decision{Op: Dismiss}.withEvents(event.Intervened(protocol.Linger, protocol.End, cause))
}

// checkIdleGoal wakes an agent whose /goal has not begun the next turn, as happens after an error.
func (s *State) checkIdleGoal(obs Observation) Decision {
	if !s.restartsOnFailure() || s.stallTime() == 0 {
		return Decision{}
	}
	if event.BackgroundTasks(*s.turn.Stop) > 0 || obs.Awake-s.stall.activeAt < min(goalResumeTime, s.stallTime()) {
		return Decision{}
	}
	if asked := s.history.question; asked.mayWait() {
		s.turn.Stop = nil
		if asked.needsAnswer() && s.history.goalQuestionReported {
			return Decision{}
		}
		return asked.notice()
	}
	decision := s.retry(ExitUnmet, goalUnmet, obs) // Waking counts against --max-restarts.
	switch {
	case decision.Op != End:
		decision = s.wake(obs, goalUnmet, "The user's goal is not met yet. Continue working on it.")
		return decision.withEvents(event.Intervened(protocol.Idle, protocol.Nudge, goalUnmet))
	case !s.Unattended:
		s.turn.PursuingGoal, s.turn.Stop = false, nil
		return notice(notify.GaveUp, decision.Cause)
	}
	return decision
}

// Checked decides what follows a round. verified is the result of --until, and failure describes it
// for the agent.
func (s *State) Checked(verified protocol.Event, failure string, running bool, obs Observation) Decision {
	r := &s.rounds
	r.count, r.passed = r.count+1, *verified.Exit == 0
	if tree := cmp.Or(verified.Digest, verified.Text); tree == r.tree {
		r.unchanged++
	} else {
		r.tree, r.unchanged = tree, 0
	}
	decision := s.afterRound(obs)
	personTakesOver := running && !s.Unattended && decision.Reason != protocol.OutOfTime
	switch {
	case decision.Reason == protocol.Question && running:
		decision = s.history.question.notice().withEvents(event.Posted(failure)) // The rounds go on after the answer.
	case decision.Op == End && personTakesOver:
		r.over = true
		if decision.Status == 0 {
			decision = notice(notify.Finished, "`"+excerpt(s.Until)+"` passes")
		} else {
			decision = notice(notify.GaveUp, decision.Cause)
		}
	case decision.Op == End:
	case running && s.turn.InTurn:
		decision = Decision{} // The person began a turn while the check ran.
	case running && !s.Fresh:
		decision = s.wake(obs, decision.Cause, s.orGiveUp(nextRoundPrompt)).withEvents(event.Posted(failure))
		decision.Round = true
	default:
		decision = decision.withEvents(event.Posted(failure))
	}
	return decision.withEvents(verified, event.RoundEnded(r.count, verified))
}

func (s *State) afterRound(obs Observation) Decision {
	r := s.rounds
	fails := fmt.Sprintf("`%s` fails after %s", excerpt(s.Until), text.Count(r.count, "round"))
	stop, exceeded := s.BudgetExceeded(obs.Clock)
	switch {
	case r.passed:
		return Decision{Op: End}
	case exceeded:
		return stop
	case s.MaxRounds > 0 && r.count >= int(s.MaxRounds):
		return endAsFailed(ExitUnmet, protocol.Spent, fails+", the limit set by --max-rounds")
	case s.history.question.needsAnswer():
		return s.history.question.end(ExitUnmet)
	case r.unchanged >= maxUnchangedRounds:
		return endAsFailed(ExitUnmet, protocol.Stuck, fmt.Sprintf("%s, and the last %d changed nothing", fails, maxUnchangedRounds))
	case !s.canRestart():
		return end(ExitUnmet, protocol.GaveUp, fails+", and this agent cannot be started again")
	}
	return Decision{Op: Restart, Round: true, Fresh: s.Fresh, Cause: fails, Prompt: Prompt(s.orGiveUp(nextRoundPrompt))}
}

// PendingCheck returns the command of --until, unless it has just passed.
func (s *State) PendingCheck() string {
	if s.rounds.passed {
		return ""
	}
	return s.Until
}

// SetUntil sets the check that ends the rounds, and restarts the counts of rounds, loops and retries.
// tree is the worktree's digest.
func (s *State) SetUntil(command, tree string) {
	s.Until, s.rounds, s.loops, s.retries = command, rounds{tree: tree}, loopDetector{tree: tree}, retries{tree: tree}
}

// BeginTask starts a session on one task, with --verify as the check of its rounds.
func (s *State) BeginTask(cause, tree string) Decision {
	s.SetUntil(s.Verify, tree)
	return Decision{Op: Restart, Fresh: true, Phase: true, Cause: cause, Prompt: Prompt(s.orGiveUp(taskPrompt))}
}

// AskIfDone gives one more round to an agent that has changed nothing in its task.
func (s *State) AskIfDone() Decision {
	s.rounds.passed = false
	return Decision{Op: Restart, Round: true, Cause: "nothing has changed in the task", Prompt: Prompt(s.orGiveUp(nothingChangedPrompt))}
}

// BeginReview starts the reviewer's session, which has no check.
func (s *State) BeginReview(tree string) Decision {
	s.SetUntil("", tree)
	s.history.reviewing = true
	return Decision{Op: Restart, Fresh: true, Phase: true, Cause: "a fresh session reviews the work", Prompt: Prompt(reviewPrompt)}
}

func (s *State) Reviewing() bool { return s.history.reviewing }

// AdjustForReview keeps a restarted reviewer from taking up the author's objective.
func (s *State) AdjustForReview(decision Decision) Decision {
	if s.history.reviewing && decision.Op == Restart {
		decision.Prompt, decision.Handoff = Prompt(reviewPrompt), false
	}
	return decision
}

// EndedWell reports whether a decision ends the launch only because the phase's work is done.
func (s *State) EndedWell(decision Decision) bool {
	succeeded := decision.Op == End && decision.Status == 0 && decision.Reason == ""
	unfinished := s.turn.Failure != nil || s.turn.GoalImpossible || s.turn.PursuingGoal || s.PendingCheck() != ""
	return succeeded && !unfinished
}
