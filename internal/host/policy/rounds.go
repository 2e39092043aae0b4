package policy

import (
	"cmp"
	"fmt"
	"time"

	"reanchor/internal/host/notify"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// maxUnchanged is how many rounds in a row may change nothing.
const maxUnchanged = 3

// rounds is how --until has fared.
type rounds struct {
	count, unchanged int
	// tree is the worktree after the last round, or without one, the command's output.
	tree string
	// passed is set while the latest round's check stands.
	passed bool
	// over is set when an attended screen goes on without further rounds.
	over bool
}

// mindStop looks at an agent whose turn is over and that is still there.
func (w *State) mindStop(obs Observation) Decision {
	stop := w.stop
	switch {
	case stop == nil, obs.Active, w.awaitsBackground():
		return Decision{}
	case w.Headless:
		return w.mindLinger(obs)
	case w.pursuing:
		return w.mindGoal(obs)
	}
	w.stop = nil
	question := state.ClosingQuestion(stop.Text)
	switch {
	case w.Until != "" && !w.rounds.over && !w.impossible && w.capped == nil && (w.Unattended || question == ""):
		return Decision{Op: Check}
	case w.yieldsScreen(question):
		return Decision{Op: End}
	case !w.Unattended:
		return Decision{}
	case question != "":
		return Decision{}.withNotice(notify.WaitingForApproval, "the agent asks: "+text.Short(question, maxCause))
	}
	return Decision{}.withNotice(notify.Finished, "the agent has ended its turn, and its screen stays open")
}

// awaitsBackground says whether the turn ended only to wait for a check or a subagent.
func (w *State) awaitsBackground() bool {
	return w.stop != nil && (w.stop.Reason == protocol.Background || len(w.subagents) > 0 && w.stop.Count > 0)
}

// mindLinger frees a headless agent that has finished, but waits for a server of its own to end.
// Claude Code prints no result if it is ended itself, so that comes second.
func (w *State) mindLinger(obs Observation) Decision {
	if w.Linger == 0 || w.stop.Count == 0 || !w.quietFor(time.Duration(w.Linger), obs) || int64(w.stall.work.Servers) < w.stop.Count {
		return Decision{}
	}
	if w.lingered {
		return Decision{Op: Dismiss}.withEvents(intervened(protocol.Linger, protocol.End, "only a server keeps the agent running"))
	}
	w.lingered, w.stall.since = true, obs.Awake
	return Decision{Op: EndServers}.withEvents(intervened(protocol.Linger, protocol.Nudge, "only a server kept the agent running, so that was ended"),
		letter("Your work is over, so reanchor ended the server that you left in the background. Do not start it again. Repeat your final answer in full, and stop."))
}

// mindGoal wakes a screen whose /goal has not begun the next turn by itself, as after an error.
func (w *State) mindGoal(obs Observation) Decision {
	const ownTime = 5 * time.Minute
	if !w.restarts() || w.stallTime() == 0 || w.stop.Count > 0 || state.ClosingQuestion(w.stop.Text) != "" || obs.Awake-w.stall.stirred < min(ownTime, w.stallTime()) {
		return Decision{}
	}
	decision := w.retry(ExitUnmet, goalUnmet, obs)
	switch {
	case decision.Op != End:
		return w.wake(obs, goalUnmet, "The user's goal is not met yet. Go on with it.").withEvents(intervened(protocol.Idle, protocol.Nudge, goalUnmet))
	case !w.Unattended:
		w.pursuing, w.stop = false, nil
		return Decision{}.withNotice(notify.GaveUp, decision.Cause)
	}
	return decision
}

// Checked decides what follows a round. verified is the result of --until, and failure words it
// for the agent.
func (w *State) Checked(verified protocol.Event, failure string, running bool, obs Observation) Decision {
	r := &w.rounds
	r.count, r.passed = r.count+1, *verified.Exit == 0
	if tree := cmp.Or(verified.Digest, verified.Text); tree == r.tree {
		r.unchanged++
	} else {
		r.tree, r.unchanged = tree, 0
	}
	decision := w.afterRound(obs)
	switch {
	case decision.Op == End && running && !w.Unattended && decision.Reason != protocol.OutOfTime:
		// The screen is the person's again.
		r.over = true
		if decision.Status == 0 {
			decision = Decision{}.withNotice(notify.Finished, "`"+text.Short(w.Until, maxCause)+"` passes")
		} else {
			decision = Decision{}.withNotice(notify.GaveUp, decision.Cause)
		}
	case decision.Op == End:
	case running && w.inTurn:
		decision = Decision{} // The person has begun a turn meanwhile.
	case running && !w.Fresh:
		decision = w.wake(obs, decision.Cause, nextRound).withEvents(letter(failure))
		decision.Round = true
	default:
		decision = decision.withEvents(letter(failure))
	}
	return decision.withEvents(verified, protocol.Event{Kind: protocol.RoundEnded, Count: int64(r.count), Exit: verified.Exit, Digest: verified.Digest})
}

const nextRound = "The user's check does not pass yet; its output comes with this message. Go on with the objective until it does. Mend the cause, and leave the check as it is."

func (w *State) afterRound(obs Observation) Decision {
	r := w.rounds
	fails := fmt.Sprintf("`%s` fails after %s", text.Short(w.Until, maxCause), text.Count(r.count, "round"))
	if r.passed {
		return Decision{Op: End}
	}
	switch overdrawn, over := w.BudgetExceeded(obs.Clock); {
	case over:
		return overdrawn
	case w.MaxRounds > 0 && r.count >= int(w.MaxRounds):
		return end(ExitUnmet, protocol.Spent, fails+", which is --max-rounds")
	case r.unchanged >= maxUnchanged:
		return end(ExitUnmet, protocol.Stuck, fmt.Sprintf("%s, and the last %d changed nothing", fails, maxUnchanged))
	case !w.startsAgain():
		return end(ExitUnmet, protocol.GaveUp, fails+", and this agent cannot be started again")
	}
	return Decision{Op: Restart, Round: true, Fresh: w.Fresh, Cause: fails, Prompt: Prompt(nextRound)}
}

// owesRound says whether a screen would wait all night if it were started without a prompt.
func (w *State) owesRound() bool { return w.Unattended && w.everReplied && w.PendingCheck() != "" }

// PendingCheck is the command of --until, unless it has just passed.
func (w *State) PendingCheck() string {
	if w.rounds.passed {
		return ""
	}
	return w.Until
}

const (
	doTask   = "Do the one task that the reanchor brief gives under Objective, then stop."
	doReview = "Review the work that the reanchor brief describes. Change nothing. Your last message is your findings."
)

// BeginTask starts a session on one task, whose rounds are judged by --verify. tree is the worktree's digest.
func (w *State) BeginTask(cause, tree string) Decision {
	w.SetUntil(w.Verify, tree)
	return Decision{Op: Restart, Fresh: true, Phase: true, Cause: cause, Prompt: Prompt(doTask)}
}

// BeginReview starts the reviewer's session, which no command judges.
func (w *State) BeginReview(tree string) Decision {
	w.SetUntil("", tree)
	w.reviewing = true
	return Decision{Op: Restart, Fresh: true, Phase: true, Cause: "a fresh session reviews the work", Prompt: Prompt(doReview)}
}

// SetUntil makes command the one that ends the rounds, and counts all that bounds them anew.
func (w *State) SetUntil(command, tree string) {
	w.Until, w.rounds, w.circles = command, rounds{tree: tree}, loopDetector{tree: tree}
	w.failures, w.failedOn = 0, tree
}

// EndedWell says whether an order ends the launch only because the phase's work is done.
func (w *State) EndedWell(decision Decision) bool {
	return decision.Op == End && decision.Status == 0 && decision.Reason == "" &&
		w.failure == nil && !w.impossible && !w.pursuing && w.PendingCheck() == ""
}

// Reviewing says whether the review has begun.
func (w *State) Reviewing() bool { return w.reviewing }

// AdjustForReview keeps a reviewer that is started again from taking up the author's objective.
func (w *State) AdjustForReview(decision Decision) Decision {
	if w.reviewing && decision.Op == Restart {
		decision.Prompt, decision.Handoff = Prompt(doReview), false
	}
	return decision
}

// yieldsScreen says whether a screen whose turn has ended makes way: the author's for the review,
// and the reviewer's for good, even if it offers to mend what it found.
func (w *State) yieldsScreen(question string) bool {
	return w.reviewing || w.Review && w.Unattended && w.startsAgain() && question == "" && !w.impossible && w.capped == nil
}
