package policy

import (
	"cmp"
	"fmt"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/host/notify"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// RenewTime is how long a hook's request for a fresh session stays valid. The hook keeps the agent
// waiting for twice as long.
const RenewTime = 10 * time.Second

// TakeOverPrompt is the prompt of a session that continues the work of another.
const TakeOverPrompt = "You are taking over from an earlier session. " +
	"Continue with the objective in the reanchor brief, starting from the handoff and what is on disk."

// State is what the policy remembers about one launch.
type State struct {
	Policy

	// These start again with each process of the agent.
	process process
	turn    state.LiveTurn
	stall   stall
	dialog  dialog

	// These last for the whole launch, or until SetUntil begins a new phase.
	history history
	retries retries
	outage  outage
	loops   loopDetector
	rounds  rounds

	refusals refusals
}

type process struct {
	began                    Clock
	resumed                  bool // it was started on an earlier session
	prompted                 bool // it was started with a prompt
	turnSeen                 bool
	hookRan, silenceReported bool
	compactingSince          time.Time
	repliedAt                time.Time

	sessionEnd   *protocol.Event // the agent has announced its exit
	interrupted  bool            // the person interrupted the turn, and has not sent a prompt since
	serversEnded bool            // EndServers has been tried

	// These wait for Tick to act on them.
	promptAfterEscape string
	renewalAskedAt    time.Time
	held              []protocol.Event
	wake              pendingWake
	goalQuestion      question
}

type history struct {
	hasSession      bool // there is a conversation to resume
	modelReplied    bool // which proves that the arguments and credentials work
	tokensSpent     int64
	warnedOfTimeout bool
	reviewing       bool // the work is done, and the session is the reviewer's

	question             question
	goalQuestionReported bool
	wokenFor             string // the ID of the last input for which a turn was started
}

// Inherit takes over from an earlier launch of the run.
func (s *State) Inherit(run *state.State) {
	s.history.hasSession, s.turn.PursuingGoal = run.Session != "", run.PursuingGoal
	s.refusals.latest = run.Supervision.Refusal
	if !s.history.hasSession && len(run.Repositories) > 0 {
		s.setFirstTree(run.Repositories[0].Digest)
	}
}

// setFirstTree sets the worktree digest against which progress is first measured.
func (s *State) setFirstTree(digest string) {
	for _, tree := range []*string{&s.retries.tree, &s.rounds.tree, &s.loops.tree} {
		*tree = cmp.Or(*tree, digest)
	}
}

func (s *State) Started(at Clock, fresh, prompted bool) {
	s.process = process{began: at, resumed: s.history.hasSession && !fresh, prompted: prompted}
	s.refusals.started(fresh)
	keepsGoal := s.turn.PursuingGoal && !fresh
	s.turn = state.LiveTurn{BeganAt: at.Wall, GoalImpossible: s.turn.GoalImpossible}
	s.turn.PursuingGoal = keepsGoal
	s.stall, s.dialog, s.outage.until = stall{since: at.Awake}, dialog{}, time.Time{}
}

// Apply folds in an event from the journal or the transcript. Some events come from both.
func (s *State) Apply(e protocol.Event) {
	s.loops.apply(e, s.turn.InTurn)
	s.dialog.apply(e)
	s.process.hookRan = s.process.hookRan || e.Session != ""
	switch e.Kind {
	case protocol.RepositoryFound:
		s.setFirstTree(e.Digest)
	case protocol.Held:
		if e.Reason == "" {
			s.process.held = append(s.process.held, e)
		}
	case protocol.Pressed:
		if e.Name == protocol.Renew {
			s.process.renewalAskedAt = e.Time
		}
	case protocol.Measured:
		s.history.tokensSpent += e.Tokens.Spent
	}
	if e.Subagent == "" {
		s.applyToConversation(e)
	}
	s.turn.Apply(e) // This comes last, because the rules above need the turn as it was before e.
}

func (s *State) applyToConversation(e protocol.Event) {
	s.applyToQuestion(e)
	s.applyToWake(e)
	p := &s.process
	switch e.Kind {
	case protocol.SessionStarted:
		s.history.hasSession, p.sessionEnd = true, nil
	case protocol.SessionEnded:
		p.sessionEnd = &e
	case protocol.Prompted, protocol.TurnBegan:
		p.turnSeen, p.interrupted, p.promptAfterEscape, s.rounds.passed = true, false, "", false
	case protocol.TurnEnded:
		p.turnSeen = true
	case protocol.Measured:
		s.history.modelReplied, p.repliedAt = true, e.Time
		s.stall.steps, s.outage.tries, s.outage.waited = 0, 0, 0
		s.refusals.modelReplied(e.Time)
	case protocol.TurnInterrupted:
		if s.turn.Includes(e) {
			p.interrupted = p.promptAfterEscape == "" // Otherwise it was our own Escape.
		}
	case protocol.Failed:
		if e.Reason != protocol.Capped && s.IsNewFailure(e) {
			s.outage.until = time.Time{}
		}
	}
}

// ClockSetBack shifts the remembered times after the wall clock was set back, so that new events
// still count as later and no wait grows longer.
func (s *State) ClockSetBack(by time.Duration) {
	times := []*time.Time{
		&s.process.began.Wall, &s.process.repliedAt, &s.process.renewalAskedAt,
		&s.turn.BeganAt, &s.dialog.opened.Time, &s.outage.until, &s.outage.abandoned,
	}
	for _, e := range []*protocol.Event{s.turn.Stop, s.turn.Failure} {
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

// IsNewFailure reports whether a Failed event adds to what is known about the current turn.
func (s *State) IsNewFailure(e protocol.Event) bool { return s.turn.IsNewFailure(e) }

// Busy reports whether a decision may be needed soon.
func (s *State) Busy() bool {
	return s.turn.InTurn || s.unattended() || s.turn.Failure != nil || s.Until != ""
}

func (s *State) unattended() bool { return s.Unattended || s.Headless || s.turn.PursuingGoal }

// Tick decides what to do about a running agent. The first rule that has an answer wins. Rules for a
// known cause come first, because a stall is silence that nothing else explains.
func (s *State) Tick(obs Observation) Decision {
	if decision, exceeded := s.BudgetExceeded(obs.Clock); exceeded {
		return decision
	}
	if obs.Active {
		s.stall.since, s.stall.activeAt = obs.Awake, obs.Awake
	}
	rules := []func(Observation) Decision{
		s.checkHooks, s.renewSession, s.ReportHeld, s.reportGoalQuestion, s.warnOfTimeout,
		s.checkDialog, s.checkFailure, s.wakeAfterEscape, s.checkWake, s.wakeForInput, s.checkLoop, s.checkStop, s.checkStall,
	}
	for _, rule := range rules {
		if d := rule(obs); d.Op != Nothing || len(d.Record) > 0 || len(d.Notices) > 0 {
			return d
		}
	}
	return Decision{}
}

// BudgetExceeded ends the run if its time or its tokens are used up.
func (s *State) BudgetExceeded(now Clock) (Decision, bool) {
	switch spent := s.history.tokensSpent; {
	case s.Timeout > 0 && now.Elapsed >= time.Duration(s.Timeout):
		return end(exitTimeout, protocol.OutOfTime, fmt.Sprintf("--timeout %s was reached", s.Timeout)), true
	case s.MaxTokens > 0 && spent >= int64(s.MaxTokens):
		return end(ExitUnmet, protocol.Spent, fmt.Sprintf("the model used %d tokens, and --max-tokens is %s", spent, s.MaxTokens)), true
	}
	return Decision{}, false
}

// renewSession starts the fresh session that a hook has asked for.
func (s *State) renewSession(obs Observation) Decision {
	askedAt := s.process.renewalAskedAt
	s.process.renewalAskedAt = time.Time{}
	if askedAt.IsZero() || obs.Wall.Sub(askedAt) > RenewTime || !s.canRestart() {
		return Decision{}
	}
	decision := Decision{Op: Restart, Fresh: true, Handoff: true, Cause: "the context is nearly full"}
	if s.turn.InTurn || s.turn.PursuingGoal {
		decision.Prompt = Prompt(TakeOverPrompt)
	}
	return decision
}

// ReportHeld notifies the person of each call that was held since it was last asked.
func (s *State) ReportHeld(Observation) (decision Decision) {
	for _, held := range s.process.held {
		decision.Notices = append(decision.Notices, notify.Event{Kind: notify.WaitingForApproval, Text: "`" + excerpt(held.Text) + "` is held", Held: held.Steps})
	}
	s.process.held = nil
	return decision
}

// warnOfTimeout gives the agent the last tenth of its time, at most five minutes, to wrap up.
func (s *State) warnOfTimeout(obs Observation) Decision {
	timeout := time.Duration(s.Timeout)
	left := timeout - obs.Elapsed
	due := timeout != 0 && left <= min(timeout/10, 5*time.Minute)
	if !due || !s.Hooked || s.history.warnedOfTimeout {
		return Decision{}
	}
	s.history.warnedOfTimeout = true
	const warning = "This run's time is up in %s. Start nothing new, and leave the files in a state that someone can take over."
	return record(event.Posted(fmt.Sprintf(warning, config.Duration(left.Round(time.Second)))))
}
