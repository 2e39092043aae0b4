package recovery

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// repair brings the journal up to date with what no hook has recorded, because a hook died, a write
// failed or the agent could not know. It returns the call with its events corrected.
func repair(c call) call {
	if c.log.current == nil {
		c.log.current = &state.Current{} // The repository alone still makes a brief.
	} else if switchedSession(c) || missedSessionStart(c) {
		c.trace.add("no hook reported the start of this session, so that is handled first")
		handle(sessionStartFor(c), io.Discard)
	} else if c.Point == agent.SessionStart && !c.log.current.HasSession(c.Session) {
		inherited, err := continueEarlierRun(c)
		c.log.degradeOn(err)
		c.Events = append(c.Events, inherited...)
	}
	if c.log.launch.TakeLostReset() {
		c.record(event.Reset(protocol.Compaction))
	}
	importNotes(c)
	c.Events = markRepeatedGoal(c)
	c.Events = correctReset(c)
	c.Events = continueWithPlan(c)
	if c.own().Compacting && c.resetReason() == "" {
		syncTranscript(c) // No hook has reported the end of the compaction, but the transcript may show it.
	}
	c.record(missedCommandStart(c)...)
	return c
}

// switchedSession reports whether the person has resumed another conversation, in an agent that
// runs no hook for that.
func switchedSession(c call) bool {
	current := c.log.current
	return c.SessionMayDiffer && current.HookSeen && current.Supervision.ExpectedReset == "" && current.Session != c.Session
}

// missedSessionStart reports whether the SessionStart hook died, in a conversation that the host has
// restarted or that an earlier run began.
func missedSessionStart(c call) bool {
	atWork := c.Point == agent.Prompt || c.Point == agent.BeforeTool || c.Tool.OnlyAfter || c.Point == agent.BeforeCompaction
	if !atWork || c.Subagent != "" || c.AnyLaunchMode || c.SessionMayDiffer {
		return false
	}
	current := c.log.current
	if current.Supervision.ExpectedReset != "" {
		caller, _ := procs.Caller()
		return isOrWasStartedBy(caller, current.AgentProcess)
	}
	if current.HookSeen {
		return false
	}
	_, err := runOfSession(c.log.run.Store(), c.Session)
	return err == nil
}

// sessionStartFor returns the SessionStart call that should have come before c.
func sessionStartFor(c call) call {
	reason := protocol.Resume
	if c.log.current.Supervision.ExpectedReset == protocol.Fresh {
		reason = protocol.Fresh
	}
	start := agent.Hook{
		Point: agent.SessionStart, Session: c.Session, Subagent: c.Subagent, Transcript: c.Transcript, Dir: c.Dir, Tool: c.Tool,
		Events: event.List(event.SessionStarted(c.Transcript), event.Reset(reason)),
	}
	return call{start, c.ctx, c.adapter, c.log, c.trace}
}

// continueEarlierRun moves the launch to the run that a resumed or forked conversation belongs to.
// The host cannot do that, because the person may pick the conversation from the agent's own list.
// It returns the events that a fork inherits from a run that it cannot join.
func continueEarlierRun(c call) (inherited []protocol.Event, err error) {
	reason := c.resetReason()
	if reason != protocol.Resume && reason != protocol.Fork {
		return nil, nil
	}
	s, session := c.log.state(), c.Session
	if reason == protocol.Fork {
		session = forkedFrom(c, s)
		if session == "" || c.log.current.HasSession(session) {
			return nil, nil
		}
	}
	stateDir := c.log.run.Store()
	earlier, err := runOfSession(stateDir, session)
	if err == nil {
		moved, err := earlier.Claim(func() error { return moveLaunch(c.log, earlier.Run, s) })
		if moved || err != nil {
			return nil, err
		}
		if reason == protocol.Fork {
			inherited = objectiveEvents(earlier.Run, session)
		}
	} else if !errors.Is(err, store.ErrNone) {
		return nil, err
	}
	// The conversation began without reanchor, or another host has it. It gets a run of its own.
	if c.log.current.Session == "" {
		return inherited, nil
	}
	fresh, err := stateDir.NewRun()
	if err != nil {
		return inherited, err
	}
	return inherited, moveLaunch(c.log, fresh, s)
}

func forkedFrom(c call, s *state.State) string {
	parent := c.reported(protocol.SessionStarted).Parent
	if c.log.current.HookSeen || len(s.Latest.Command) == 0 {
		return parent
	}
	return cmp.Or(parent, c.adapter.Inspect(s.Latest.Command[1:]).Session)
}

// moveLaunch binds the launch to target. The run that it leaves, whose state is s, is ended, or
// removed if nothing has happened in it.
func moveLaunch(log *runLog, target store.Run, s *state.State) error {
	host, agentProcess := protocol.Process{ProcessID: s.Host}, protocol.Process{ProcessID: s.AgentProcess}
	if err := target.Record(event.Launched(&s.Latest), event.HostStarted(host), event.AgentStarted(agentProcess)); err != nil {
		return err
	}
	current, err := target.Current()
	if err != nil {
		return err
	}
	if err := log.launch.Bind(target); err != nil {
		return err
	}
	previous := log.run
	log.run, log.current = target, current
	if s.Session == "" && len(s.LaunchIDs) == 1 {
		return previous.Remove()
	}
	return previous.Record(event.Ended(0, "", ""))
}

// objectiveEvents copies a session's objective for its fork, whose transcript may leave out the past.
func objectiveEvents(from store.Run, session string) (events []protocol.Event) {
	s, err := from.State()
	if err != nil || s.SessionID != session {
		return nil
	}
	for _, message := range s.Objective.Messages {
		copied := event.Transcribed(message.Parent, message.Text, false)
		if message.Kind == protocol.Answered {
			copied = event.ReadLate(cmp.Or(message.Parent, state.MessageDigest(message.Question)), event.Answered(message.Question, message.Text))
			copied.Reason = message.Permission
		}
		events = append(events, event.At(message.Time, copied))
		if message.AgentMessage != "" {
			events = append(events, event.At(message.Time, event.Said(message.AgentMessage)))
		}
	}
	if s.Objective.Goal != "" {
		events = append(events, event.GoalSet(s.Objective.Goal))
	}
	return events
}

// importNotes moves the inbox into the journal. All notes go to the main conversation.
func importNotes(c call) {
	if c.log.unsupervised {
		return // Any inbox in the environment belongs to another run.
	}
	from := inbox.Current()
	if c.Scratch != "" {
		from = inbox.Of(c.log.launch.ID())
	}
	notes, remove := from.Waiting()
	// They were written before any session that is starting now.
	c.log.record(cmp.Or(c.log.current.Session, c.Session), "", notes)
	if !c.log.degraded {
		remove()
	}
}

// markRepeatedGoal marks a /goal that the host has handed to a fresh session as a machine's, so that
// it approves nothing.
func markRepeatedGoal(c call) []protocol.Event {
	i := indexOfKind(c.Events, protocol.GoalSet)
	if i < 0 || c.Point != agent.Prompt || !c.own().JustReset {
		return c.Events
	}
	events, s := slices.Clone(c.Events), c.log.state()
	if s.LastReset.Reason == protocol.Fresh && strings.Contains(s.StatedGoal, events[i].Text) {
		events[i].Reason = protocol.Machine
	}
	return events
}

// correctReset gives a session that the host has just started its true reset. The agent reports a
// restart as a resume, and a fresh session as no reset at all.
func correctReset(c call) []protocol.Event {
	if c.Point != agent.SessionStart || c.Subagent != "" {
		return c.Events
	}
	events, i := slices.Clone(c.Events), indexOfKind(c.Events, protocol.Reset)
	expected := c.log.current.Supervision.ExpectedReset
	// An agent without an adapter may not report that it has resumed, but its session id shows it.
	unreportedRestart := expected == protocol.Restart && c.AnyLaunchMode
	switch {
	case i >= 0:
		if expected == protocol.Restart && events[i].Reason == protocol.Resume {
			events[i].Reason = protocol.Restart
		}
	case unreportedRestart && c.log.current.HasSession(c.Session):
		events = append(events, event.Reset(protocol.Restart))
	case unreportedRestart, expected == protocol.Fresh:
		events = append(events, event.Reset(protocol.Fresh))
	}
	return events
}

// continueWithPlan turns a clear into a fresh session, which keeps the objective, if the person chose it by accepting
// a plan. The plan follows the reset, because accepting it begins a turn of the person's.
func continueWithPlan(c call) []protocol.Event {
	current, reason := c.log.current, c.resetReason()
	isClear := reason == protocol.Clear || reason == "" && current.HookSeen && !current.HasSession(c.Session)
	if c.Point != agent.SessionStart || c.Subagent != "" || !isClear {
		return c.Events
	}
	plan := c.log.state().CarriedPlan
	if finder, canFind := c.adapter.(agent.PlanFinder); canFind {
		plan = finder.CarriedPlan(current.Context(current.Session, "").Transcript)
	}
	if plan == "" {
		return c.Events
	}
	events := slices.DeleteFunc(slices.Clone(c.Events), func(e protocol.Event) bool { return e.Kind == protocol.Reset })
	return append(events, event.Reset(protocol.Fresh), event.Planned(plan, ""))
}

// missedCommandStart returns the events of a hook that died before a command. The agent runs the
// command all the same.
func missedCommandStart(c call) []protocol.Event {
	ended := c.reported(protocol.CommandEnded)
	if c.Point != agent.AfterTool || c.Tool.Command == "" || ended.ID == "" || startIsRecorded(c.log, ended) {
		return nil
	}
	// It began no earlier than the last hook, and what has changed since may be its work.
	started := event.At(c.log.state().Work.LastHook, event.CommandStarted(ended.ID, c.Tool.Command, ""))
	return observer{call: c, steps: grant.Stored(classifyTool(c).steps)}.commandStarted(started)
}

// startIsRecorded looks for a command's start, in the cheapest place first. In doubt it returns true.
func startIsRecorded(log *runLog, ended protocol.Event) bool {
	if _, open := log.openCommand(ended.ID); open {
		return true
	}
	_, found := log.state().Awaiting(ended)
	if found || log.degraded {
		return true
	}
	err := log.run.Journal().ReadID(ended.ID, func(e protocol.Event) { found = found || e.Kind == protocol.CommandStarted })
	return found || err != nil
}
