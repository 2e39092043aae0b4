package recovery

import (
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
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
		s := c.log.state()
		byPerson := s.Objective.FromPerson(c.reported(protocol.Prompted))
		if !c.log.current.InTurn || byPerson && s.Turn.Interrupted {
			result = beginTurn(c, s, byPerson)
		}
	}
	result.events = append(result.events, observer{call: c}.events()...)
	return result
}

// beginTurn notes the worktree that a turn starts from, and tells the agent what has changed in it.
func beginTurn(c call, s *state.State, byPerson bool) outcome {
	tree := probe.Worktree(c.ctx, c.workDir(s))
	events := event.List(probe.WithTree(event.Of(protocol.TurnBegan), tree))
	when, before := comparisonPoint(s, byPerson)
	if byPerson {
		events = append(events, observer{call: c}.placed(c.workDir(s))...)
	} else {
		events[0].Reason = protocol.Machine
	}
	committed, _ := git.Repo{Root: tree.Root}.FilesBetween(c.ctx, before.Head, tree.Head) // The text names HEAD anyway.
	return outcome{answer: agent.Answer{Context: brief.ChangesSince(when, before, tree, committed)}, events: events}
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
