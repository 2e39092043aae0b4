package recovery

import (
	"cmp"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/text/english"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// longIdle is the pause after which the agent is reminded of what its last turn changed.
const longIdle = 30 * time.Minute

// onPrompt records a prompt and what it approves. It begins a turn, unless the prompt joins the turn
// in progress or continues it after a restart.
func onPrompt(c call) (result outcome) {
	syncTranscript(c)
	if c.Subagent == "" {
		adoptLateHistory(c)
		s := c.log.state()
		byPerson := s.Objective.FromPerson(c.reported(protocol.Prompted))
		if !c.log.current.InTurn || byPerson && s.Turn.Interrupted {
			result = beginTurn(c, s, byPerson)
		}
		if byPerson {
			result.events = append(result.events, interruptedMessage(c, s)...)
		}
		result.events = append(result.events, windowChanges(c, s)...)
	}
	result.events = append(result.events, observer{call: c}.events()...)
	result.answer.Notice = grantNotice(c, result.events)
	if c.Subagent == "" {
		c.takeCheckpoint(c.ctx, checkpoint.AtPrompt)
	}
	return result
}

// beginTurn notes the worktree that a turn starts from, and tells the agent what has changed in it.
func beginTurn(c call, s *state.State, byPerson bool) outcome {
	ctx, run := c.ctx, probe.Run{State: s, Dir: c.workDir(s)}
	tree := probe.Worktree(ctx, run.Dir)
	events := event.List(probe.WithTree(event.Of(protocol.TurnBegan), tree))
	when, before := comparisonPoint(s, byPerson)
	if byPerson {
		events = append(events, observer{call: c}.placed(c.workDir(s))...)
	} else {
		events[0].Reason = protocol.Machine
	}
	origins := run.Origins(ctx)
	note := brief.ChangesSince(when, before, tree, run.ChangesSince(ctx, before, tree, origins))
	// An interrupted turn has had no stop at which its files were recorded.
	return outcome{answer: agent.Answer{Context: note}, events: append(events, origins.Events(s, tree.MarkOf())...)}
}

// comparisonPoint picks the earlier worktree that a new turn's is compared with.
func comparisonPoint(s *state.State, byPerson bool) (when string, before state.Tree) {
	turn := s.Turn
	switch {
	case turn.Briefed.Root != "":
		return "your last brief", turn.Briefed
	case s.InTurn:
		return "the interrupted turn began", turn.Start
	case !byPerson || time.Since(turn.EndedAt) > longIdle:
		return "your last turn began", turn.Start
	}
	return "your last turn ended", turn.End
}

// onStop ends the turn, or sends the agent back if its work is unfinished or it stopped by mistake.
func onStop(c call) outcome {
	syncTranscript(c)
	seen := observer{call: c}
	events := append(seen.events(), seen.processChanges()...)
	if c.Subagent != "" {
		return outcome{events: events}
	}
	c.record(events...) // The gate and its checks read the journal.
	if inputsDelayStop(c) {
		c.trace.add("gate: skipped, because the user has sent a message that the agent must read first")
		return continueWithInputs(c)
	}

	run := c.prober(c.log.state())
	g := &gate{c: c, run: run, tree: probe.Worktree(c.ctx, run.Dir), ended: c.reported(protocol.TurnEnded)}
	c.record(run.Origins(c.ctx).Events(run.State, g.tree.MarkOf())...)
	c.takeCheckpoint(c.ctx, checkpoint.AtEndOfTurn)
	switch blocker, exemption := c.log.current.BlockedNote, g.exemption(); {
	case blocker != "" && !run.State.Supervision.Reviewing:
		c.trace.add("gate: skipped, because the agent has noted that it is blocked")
		return g.acceptBlocker(blocker)
	case exemption != "": // The gate finds nothing, so the turn ends.
		c.trace.add("gate: skipped, because %s", exemption)
	case event.BackgroundTasks(g.ended) > 0 && run.State.AwaitsWork():
		c.trace.add("gate: skipped, because the agent is waiting for background work")
		g.ended.Reason = protocol.Background
	default:
		g.runChecks()
		c.trace.add("gate: %s", cmp.Or(strings.Join(g.pass.Causes, " "), "found no reason to send the agent back"))
	}
	result := g.decide()
	if result.answer.SendBack == "" && stoppedAfterCompaction(c) {
		result = nudge(c, result)
	}
	result.atBoundary = anotherTurnFollows
	return result
}

// sendBack makes the agent continue. If the event cannot be recorded the turn ends instead, because
// a send-back that is not counted would be repeated for ever.
func sendBack(reason string, e protocol.Event, end outcome) outcome {
	return outcome{answer: agent.Answer{SendBack: reason}, events: event.List(e), ifUnrecorded: &end}
}

// stoppedAfterCompaction reports whether an unattended agent stopped right after an automatic
// compaction, which it tends to mistake for the end of the work.
func stoppedAfterCompaction(c call) bool {
	if stall := c.log.config().Stall; stall != nil && *stall == 0 {
		return false
	}
	// A /goal has its own way to continue.
	if !c.unattended() || c.log.current.PursuingGoal || c.log.current.Supervision.Reviewing {
		return false
	}
	return english.Asking(c.reported(protocol.TurnEnded).Text) == english.AsksNothing && c.log.state().Turn.JustCompacted
}

func nudge(c call, end outcome) outcome {
	const reason = agent.OwnPrefix + " You stopped right after a compaction, and nobody is there to prompt you." +
		" If the objective in the brief is not met, continue with it. If it is, give your final answer in full and stop. "
	return sendBack(reason+brief.HowToGiveUp(noteCommand(c)), event.Intervened(protocol.Idle, protocol.Nudge, "the agent stopped right after a compaction"), end)
}

// anotherTurnFollows reports whether the turn has ended and the session is going to continue.
func anotherTurnFollows(c call) bool {
	current, settings := c.log.current, c.log.config()
	if current.InTurn || current.Working {
		return false
	}
	return current.PursuingGoal || !current.Headless && settings.Until == "" && settings.Tasks == ""
}
