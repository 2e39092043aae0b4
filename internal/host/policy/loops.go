package policy

import (
	"cmp"
	"fmt"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

const (
	loopCompactions = 5
	loopFailures    = 10
	maxCommands     = 256 // in each map of a loopDetector
)

// checkLoop nudges an agent that repeats itself, then starts a fresh session, then ends the run.
func (s *State) checkLoop(obs Observation) Decision {
	l := &s.loops
	if !l.unchecked || !s.unattended() {
		return Decision{}
	}
	l.unchecked = false
	if tree := obs.Tree(); tree != l.tree || tree == "" {
		*l = loopDetector{tree: tree, running: l.running}
	}
	cause := l.describe()
	if cause == "" {
		return Decision{}
	}
	l.compactions, l.failures, l.steps = 0, nil, l.steps+1
	step := func(response string) protocol.Event { return event.Intervened(protocol.Circle, response, cause) }
	advice := event.Posted(s.orGiveUp("The work is going in circles: " + cause +
		". Do not repeat it. Take a different, smaller step that changes a file, or stop and say what blocks you."))
	switch {
	case l.steps == 1:
		return record(step(protocol.Nudge), advice)
	case l.steps == 2 && s.restartsOnFailure():
		return Decision{Op: Restart, Fresh: true, Cause: cause, Prompt: Prompt(ContinuePrompt)}.withEvents(step(protocol.Renew), advice)
	}
	return endAsFailed(ExitUnmet, protocol.Stuck, cause).withEvents(step(protocol.End))
}

// loopDetector counts what has been repeated since the worktree last changed.
type loopDetector struct {
	tree        string
	compactions int
	failures    map[string]int    // by command
	running     map[string]string // the commands with no exit status yet, by ID
	unchecked   bool              // a count has grown since the worktree was compared
	steps       int
}

func (l *loopDetector) apply(e protocol.Event, inTurn bool) {
	switch e.Kind {
	case protocol.Briefed:
		if e.Reason == protocol.Compaction && e.Subagent == "" && inTurn {
			l.compactions, l.unchecked = l.compactions+1, true
		}
	case protocol.CommandStarted:
		l.running = withRoom(l.running)
		l.running[e.ID] = cmp.Or(e.Name, e.Text)
	case protocol.CommandEnded:
		command, found := l.running[e.ID]
		if !found || e.Exit == nil {
			return
		}
		delete(l.running, e.ID)
		l.failures = withRoom(l.failures)
		if *e.Exit == 0 {
			delete(l.failures, command)
		} else {
			l.failures[command]++
			l.unchecked = true
		}
	}
}

// describe returns "" if the agent is not in a loop.
func (l *loopDetector) describe() string {
	if l.compactions >= loopCompactions {
		return fmt.Sprintf("%d compactions with no change on disk", l.compactions)
	}
	for command, count := range l.failures {
		if count >= loopFailures {
			return fmt.Sprintf("`%s` failed %d times with no change on disk", excerpt(command), count)
		}
	}
	return ""
}

// withRoom returns m, or an empty map if m is nil or full.
func withRoom[T any](m map[string]T) map[string]T {
	if m == nil || len(m) >= maxCommands {
		return map[string]T{}
	}
	return m
}
