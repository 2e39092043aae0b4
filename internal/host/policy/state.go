package policy

import (
	"cmp"
	"fmt"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/host/notify"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// maxCause bounds the agent's words in a cause.
const maxCause = 200

// State is what is remembered of one launch.
type State struct {
	Policy
	attempt
	outage  outage
	circles loopDetector
	rounds  rounds
	// reviewing is set once the work is done and the session is a reviewer's.
	reviewing bool

	// session is set once there is a conversation to go on with.
	session    bool
	pursuing   bool
	impossible bool
	// everReplied is set once the model has answered, which shows the arguments and the key to be good.
	everReplied bool
	spent       int64
	warned      bool // of the timeout

	// failures counts those since the last progress, when the worktree was failedOn.
	failures int
	failedOn string
}

// attempt is what is remembered of one process of the agent's.
type attempt struct {
	began Clock
	// resumed is set when it was started on an earlier session.
	resumed bool
	// owesTurn is set when it was started with a prompt.
	owesTurn bool
	heard    bool
	// promptedAt is when the latest turn began, or else the process.
	promptedAt time.Time
	repliedAt  time.Time

	inTurn bool
	// stop is the end of the latest turn, until it has been acted on.
	stop *protocol.Event
	// interrupted is set from the person's interruption to their next prompt.
	interrupted bool
	farewell    *protocol.Event
	failure     *protocol.Event
	capped      *protocol.Event
	// open has the commands that are running, by id; subagents those at work.
	open      map[string]bool
	subagents map[string]bool

	dialog dialog
	stall  stall
	// escaped is what the agent is to be told once our Escape has taken effect.
	escaped  string
	lingered bool
	// renewal is when a hook asked for a fresh session.
	renewal time.Time
	holds   []protocol.Event
}

// Inherit takes over what an earlier launch of the run left.
func (w *State) Inherit(s *state.State) {
	w.session, w.pursuing = s.Session != "", s.PursuingGoal
	if !w.session && len(s.Repositories) > 0 {
		w.Apply(protocol.Event{Kind: protocol.RepositoryFound, Digest: s.Repositories[0].Digest})
	}
}

// Started notes a new process of the agent's.
func (w *State) Started(at Clock, fresh, prompted bool) {
	w.attempt = attempt{
		began: at, promptedAt: at.Wall, resumed: w.session && !fresh, owesTurn: prompted,
		open: map[string]bool{}, subagents: map[string]bool{}, stall: stall{since: at.Awake},
	}
	w.pursuing = w.pursuing && !fresh
	w.outage.until = time.Time{}
}

// Apply folds in an event of the journal or the transcript. Some come by both ways.
func (w *State) Apply(e protocol.Event) {
	w.circles.apply(e, w.inTurn)
	w.dialog.apply(e)
	w.applyPressure(e)
	switch e.Kind {
	case protocol.RepositoryFound:
		w.failedOn, w.rounds.tree = cmp.Or(w.failedOn, e.Digest), cmp.Or(w.rounds.tree, e.Digest)
	case protocol.Held:
		if e.Reason == "" {
			w.holds = append(w.holds, e)
		}
	case protocol.CommandStarted:
		w.open[e.ID] = true
	case protocol.CommandEnded:
		delete(w.open, e.ID)
	case protocol.SubagentStarted:
		w.subagents[e.Subagent] = true
	case protocol.SubagentEnded:
		delete(w.subagents, e.Subagent)
	case protocol.Measured:
		w.spent += e.Tokens.Spent
	}
	if e.Subagent == "" {
		w.applyToConversation(e)
	}
}

func (w *State) applyToConversation(e protocol.Event) {
	current := !e.Time.Before(w.promptedAt)
	switch e.Kind {
	case protocol.SessionStarted:
		w.heard, w.session, w.farewell = true, true, nil
	case protocol.SessionEnded:
		w.farewell = &e
	case protocol.Reset:
		w.pursuing = w.pursuing && e.Reason != protocol.Clear
		if e.Reason == protocol.Clear || e.Reason == protocol.Resume {
			w.failure, w.stop = nil, nil // They were another conversation's.
		}
	case protocol.GoalSet:
		w.pursuing, w.impossible, w.capped = true, false, nil
	case protocol.GoalEnded:
		w.pursuing, w.impossible = false, e.Reason == protocol.Impossible
	case protocol.Prompted, protocol.TurnBegan:
		w.inTurn, w.stop, w.interrupted, w.failure, w.escaped = true, nil, false, nil, ""
		w.rounds.passed = false
		w.promptedAt = e.Time
	case protocol.Measured:
		w.everReplied, w.repliedAt, w.stall.step, w.outage.tries, w.outage.waited = true, e.Time, 0, 0, 0
		if w.failure != nil && e.Time.After(w.failure.Time) || w.pursuing && w.stop != nil && e.Time.After(w.stop.Time) {
			w.inTurn, w.failure, w.stop = true, nil, nil // It has gone on by itself.
		}
	case protocol.TurnEnded:
		w.inTurn, w.stop, w.failure = false, &e, nil
		clear(w.open)
	case protocol.TurnInterrupted:
		if current {
			w.inTurn, w.interrupted = false, w.escaped == ""
			clear(w.open)
		}
	case protocol.Failed:
		if e.Reason == protocol.Capped && current {
			w.capped, w.pursuing = &e, false // It may come in the middle of a turn.
		} else if w.IsNewFailure(e) {
			w.inTurn, w.failure, w.outage.until = false, &e, time.Time{}
		}
	}
}

// IsNewFailure says whether a failure is of the current turn, and says more than is known of it.
func (w *State) IsNewFailure(failed protocol.Event) bool {
	known := w.failure
	return !failed.Time.Before(w.promptedAt) && (known == nil ||
		known.Until.IsZero() && !failed.Until.IsZero() || known.Reason == "" && failed.Reason != "" || known.Name == "" && failed.Name != "")
}

// Busy says whether something may need a decision soon.
func (w *State) Busy() bool { return w.inTurn || w.unattended() || w.failure != nil || w.Until != "" }

// Tick decides what to do about an agent that is running.
func (w *State) Tick(obs Observation) Decision {
	if decision, over := w.BudgetExceeded(obs.Clock); over {
		return decision
	}
	w.stall.note(obs)
	for _, rule := range []func(Observation) Decision{w.renew, w.tellOfHolds, w.warnOfTimeout, w.mindDialog, w.mindFailure, w.followEscape, w.breakCircle, w.mindStop, w.checkStall} {
		if decision := rule(obs); decision.Op != Nothing || len(decision.Record)+len(decision.Notices) > 0 {
			return decision
		}
	}
	return Decision{}
}

// BudgetExceeded ends the run if its time or its tokens are used up.
func (w *State) BudgetExceeded(now Clock) (Decision, bool) {
	switch {
	case w.Timeout > 0 && now.Elapsed >= time.Duration(w.Timeout):
		return end(exitTimeout, protocol.OutOfTime, fmt.Sprintf("--timeout %s passed", w.Timeout)), true
	case w.MaxTokens > 0 && w.spent >= int64(w.MaxTokens):
		return end(ExitUnmet, protocol.Spent, fmt.Sprintf("the model spent %d tokens, and --max-tokens is %s", w.spent, w.MaxTokens)), true
	}
	return Decision{}, false
}

// warnOfTimeout gives the agent the last tenth of its time, at most five minutes, to come to a rest.
func (w *State) warnOfTimeout(obs Observation) Decision {
	timeout := time.Duration(w.Timeout)
	left := timeout - obs.Elapsed
	if w.warned || !w.Hooked || timeout == 0 || left > min(timeout/10, 5*time.Minute) {
		return Decision{}
	}
	w.warned = true
	return Decision{}.withEvents(letter(fmt.Sprintf("This run's time is up in %s. Start nothing new, and leave the files in a state that someone can take over.", config.Duration(left.Round(time.Second)))))
}

func (w *State) tellOfHolds(Observation) (decision Decision) {
	for _, held := range w.holds {
		decision = decision.withNotice(notify.WaitingForApproval, "`"+text.Short(held.Text, maxCause)+"` is held; `reanchor approve` lets it through")
	}
	w.holds = nil
	return decision
}

// Prompt words something that reanchor submits.
func Prompt(text string) string { return agent.OwnPrefix + " " + text }

// ClockSetBack follows a wall clock that was set back, so that what happens next still counts as later
// than what is remembered, and no wait grows longer.
func (w *State) ClockSetBack(by time.Duration) {
	times := []*time.Time{&w.began.Wall, &w.promptedAt, &w.repliedAt, &w.renewal, &w.dialog.opened.Time, &w.outage.until, &w.outage.abandoned}
	for _, e := range []*protocol.Event{w.stop, w.failure} {
		if e != nil {
			times = append(times, &e.Time)
		}
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(-by)
		}
	}
}

// RenewTime is how long after a hook has asked for a fresh session the host may act on that. The
// hook holds the agent at its boundary for twice as long.
const RenewTime = 10 * time.Second

// TakeOverPrompt is the prompt of a session that continues another's work.
const TakeOverPrompt = "You take over from an earlier session. Go on with the objective in the reanchor brief, from the handoff and what is on disk."

func (w *State) renew(obs Observation) Decision {
	asked := w.renewal
	w.renewal = (time.Time{})
	if asked.IsZero() || obs.Wall.Sub(asked) > RenewTime || !w.startsAgain() {
		return Decision{}
	}
	decision := Decision{Op: Restart, Fresh: true, Handoff: true, Cause: "the context is nearly full"}
	if w.inTurn || w.pursuing {
		decision.Prompt = Prompt(TakeOverPrompt)
	}
	return decision
}

func (a *attempt) applyPressure(e protocol.Event) {
	if e.Kind == protocol.Pressed && e.Name == protocol.Renew {
		a.renewal = e.Time
	}
}

func (w *State) unattended() bool { return w.Unattended || w.Headless || w.pursuing }

// stallTime is zero when stalls are not looked for.
func (w *State) stallTime() time.Duration {
	switch {
	case w.Stall != nil:
		return time.Duration(*w.Stall)
	case w.Hooked && w.unattended():
		return defaultStall
	}
	return 0
}
