package policy

import (
	"cmp"
	"fmt"

	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	circleCompactions = 5
	circleFailures    = 10
	// maxCommands bounds the commands that are counted, and those whose result is awaited.
	maxCommands = 256
)

// loopDetector counts what has been repeated since the worktree last changed.
type loopDetector struct {
	tree        string
	compactions int
	failures    map[string]int
	// commands has, by id, those with no exit status yet.
	commands map[string]string
	// unchecked is set when a count has grown since the worktree was looked at.
	unchecked bool
	step      int
}

func (c *loopDetector) apply(e protocol.Event, inTurn bool) {
	switch e.Kind {
	case protocol.RepositoryFound:
		c.tree = cmp.Or(c.tree, e.Digest)
	case protocol.Briefed:
		if e.Reason == protocol.Compaction && e.Subagent == "" && inTurn {
			c.compactions, c.unchecked = c.compactions+1, true
		}
	case protocol.CommandStarted:
		c.commands = bounded(c.commands)
		c.commands[e.ID] = cmp.Or(e.Name, e.Text)
	case protocol.CommandEnded:
		command, awaited := c.commands[e.ID]
		if !awaited || e.Exit == nil {
			return
		}
		delete(c.commands, e.ID)
		c.failures = bounded(c.failures)
		if *e.Exit == 0 {
			delete(c.failures, command)
		} else {
			c.failures[command]++
			c.unchecked = true
		}
	}
}

// bounded gives a map with room for another entry.
func bounded[T any](m map[string]T) map[string]T {
	if m == nil || len(m) >= maxCommands {
		return map[string]T{}
	}
	return m
}

// found describes the circle that the agent is in, if any.
func (c *loopDetector) found() string {
	if c.compactions >= circleCompactions {
		return fmt.Sprintf("%d compactions with no change on disk", c.compactions)
	}
	for command, count := range c.failures {
		if count >= circleFailures {
			return fmt.Sprintf("`%s` failed %d times with no change on disk", text.Short(command, maxCause), count)
		}
	}
	return ""
}

// breakCircle tells the agent, then starts it afresh, then stops the run.
func (w *State) breakCircle(obs Observation) Decision {
	c := &w.circles
	if !c.unchecked || !w.unattended() {
		return Decision{}
	}
	c.unchecked = false
	if tree := obs.Tree(); tree != c.tree || tree == "" {
		*c = loopDetector{tree: tree, commands: c.commands}
	}
	cause := c.found()
	if cause == "" {
		return Decision{}
	}
	c.compactions, c.failures, c.step = 0, nil, c.step+1
	advice := letter("The work is going in circles: " + cause + ". Do not repeat it. Take a different, smaller step that changes a file, or stop and say what blocks you.")
	switch {
	case c.step == 1:
		return Decision{}.withEvents(intervened(protocol.Circle, protocol.Nudge, cause), advice)
	case c.step == 2 && w.restarts():
		return Decision{Op: Restart, Fresh: true, Cause: cause, Prompt: Prompt(ContinuePrompt)}.withEvents(intervened(protocol.Circle, protocol.Renew, cause), advice)
	}
	return end(ExitUnmet, protocol.Stuck, cause).withEvents(intervened(protocol.Circle, protocol.End, cause))
}
