package recovery

import (
	"cmp"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// longIdle is the gap after which the agent is reminded of what its last turn changed.
const longIdle = 30 * time.Minute

// beginTurn notes the tree that a turn starts from, and gives the few lines that re-anchor it.
// A /goal continuation has no prompt, so its first tool call stands in.
func (c *call) beginTurn() (note string) {
	prompted := c.Point == agent.Prompt
	if c.Point == agent.BeforeTool && (!c.now.Working || c.own().JustReset) {
		defer c.record(protocol.Event{Kind: protocol.ToolUsed})
	}
	if c.Subagent != "" || !prompted && (c.Point != agent.BeforeTool || c.now.InTurn) {
		return ""
	}
	s := c.state()
	byPerson := prompted && s.Objective.FromPerson(c.event(protocol.Prompted))
	if c.now.InTurn && (!byPerson || !s.Turn.Interrupted) {
		return "" // A prompt that joins the turn in progress, or picks it up after a restart.
	}
	tree := probe.Worktree(c.ctx, c.workDir(s))
	began := protocol.Event{Kind: protocol.TurnBegan}
	if !byPerson {
		began.Reason = protocol.Machine
	}
	when, before := anchor(s, byPerson, time.Now())
	c.record(probe.WithTree(began, tree))
	if byPerson {
		c.record(c.placed(c.workDir(s))...)
	}
	committed, _ := git.Repo{Root: tree.Root}.FilesBetween(c.ctx, before.Head, tree.Head) // The note tells of HEAD anyway.
	return brief.ChangesSince(when, before, tree, committed)
}

// anchor picks the moment that a new turn is told the changes since.
func anchor(s *state.State, byPerson bool, now time.Time) (when string, before state.Tree) {
	turn := s.Turn
	switch {
	case turn.Briefed.Root != "":
		return "your last brief", turn.Briefed
	case s.InTurn:
		return "the interrupted turn began", turn.Start
	case !byPerson || now.Sub(turn.EndedAt) > longIdle:
		return "your last turn began", turn.Start
	}
	return "your last turn ended", turn.End
}

func (c *call) workDir(s *state.State) string { return cmp.Or(s.SessionDir, s.Dir, c.Dir) }

func (c *call) subject(s *state.State) probe.Run {
	return probe.Run{Run: c.run, State: s, Config: c.config(), Dir: c.workDir(s)}
}
