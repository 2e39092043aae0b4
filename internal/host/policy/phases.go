package policy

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
func (w *State) EndedWell(order Decision) bool {
	return order.Op == End && order.Status == 0 && order.Reason == "" &&
		w.failure == nil && !w.impossible && !w.pursuing && w.PendingCheck() == ""
}

// Reviewing says whether the review has begun.
func (w *State) Reviewing() bool { return w.reviewing }

// AdjustForReview keeps a reviewer that is started again from taking up the author's objective.
func (w *State) AdjustForReview(order Decision) Decision {
	if w.reviewing && order.Op == Restart {
		order.Prompt, order.Handoff = Prompt(doReview), false
	}
	return order
}

// yieldsScreen says whether a screen whose turn has ended makes way: the author's for the review,
// and the reviewer's for good, even if it offers to mend what it found.
func (w *State) yieldsScreen(question string) bool {
	return w.reviewing || w.Review && w.Unattended && w.startsAgain() && question == "" && !w.impossible && w.capped == nil
}
