package policy

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

const (
	loopCompactions = 5
	loopFailures    = 10
	maxCommands     = 256 // in each map of a loopDetector

	// slowCommand is how long a command that is no check must take to count as a wait, as a script that sleeps is.
	slowCommand = 10 * time.Second
)

// checkLoop nudges an agent that repeats itself, then starts a fresh session, then ends the run.
func (s *State) checkLoop(obs Observation) Decision {
	l := &s.loops
	if !l.unchecked || !s.unattended() {
		return Decision{}
	}
	l.unchecked = false
	if tree := obs.Tree(); tree != l.tree || tree == "" {
		*l = loopDetector{tree: tree, running: l.running, background: l.background}
	}
	if l.nearsLoopOfCalls() {
		switch l.background.look(obs, l.repeats.subagents()) {
		case atWork:
			l.forgetCalls() // They may be polls.
		case notYetKnown:
			return Decision{}
		}
	}
	cause := l.describe()
	if cause == "" {
		return Decision{}
	}
	l.forgetCalls()
	l.compactions, l.steps = 0, l.steps+1
	step := func(response string) protocol.Event { return event.Intervened(protocol.Circle, response, cause) }
	advice := event.Posted(s.orGiveUp("You appear to be stuck in a loop: " + cause +
		". Do not repeat it. Take a different, smaller step that changes a file, or stop and say what blocks you. " +
		"If you are waiting for something, `sleep` between checks."))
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
	failures    map[string]int // by command
	repeats     repeats
	running     map[string]startedCommand // by ID, until both its exit status and its result are known
	background  backgroundWork
	unchecked   bool // a count has grown since the worktree was compared
	steps       int
}

type startedCommand struct {
	protocol.Event
	exited, returned bool
}

func (l *loopDetector) apply(e protocol.Event, inTurn bool) {
	l.background.apply(e)
	switch e.Kind {
	case protocol.Briefed:
		if e.Reason == protocol.Compaction && e.Subagent == "" && inTurn {
			l.compactions, l.unchecked = l.compactions+1, true
		}
	case protocol.Prompted, protocol.Received:
		l.repeats = repeats{} // Someone may ask for the same thing again, as a schedule does.
	case protocol.CommandStarted:
		l.running = withRoom(l.running)
		l.running[e.ID] = startedCommand{Event: e}
	case protocol.CommandEnded:
		l.applyExit(e)
	case protocol.CallReturned:
		l.applyResult(e)
	}
}

func (l *loopDetector) applyExit(e protocol.Event) {
	command, found := l.running[e.ID]
	if !found || command.exited || e.Exit == nil {
		return
	}
	command.exited = true
	l.update(command)
	l.failures = withRoom(l.failures)
	if key := cmp.Or(command.Name, command.Text); *e.Exit == 0 {
		delete(l.failures, key)
	} else {
		l.failures[key]++
		l.unchecked = true
	}
}

func (l *loopDetector) applyResult(e protocol.Event) {
	command, isCommand := l.running[e.ID]
	if isCommand {
		command.returned = true
		l.update(command)
	}
	isCheck := command.Reason == protocol.Check || command.Reason == protocol.Unproven
	switch {
	case event.IsWait(e):
		l.forgetCalls() // The calls between two waits are polls, whether or not they fail.
	case isCommand && !isCheck && e.Time.Sub(command.Time) >= slowCommand:
		l.repeats = repeats{}
	default:
		l.repeats.add(returnedCall{e.Subagent, e.Digest}, cmp.Or(command.Text, e.Name))
		l.unchecked = l.unchecked || l.repeats.count >= notableRepeats
	}
}

func (l *loopDetector) update(command startedCommand) {
	l.running[command.ID] = command
	if command.exited && command.returned {
		delete(l.running, command.ID)
	}
}

// forgetCalls also drops the commands whose exit status is still to come, as Codex's does in its transcript.
func (l *loopDetector) forgetCalls() {
	l.failures, l.repeats = nil, repeats{}
	maps.DeleteFunc(l.running, func(_ string, command startedCommand) bool { return command.returned })
}

// nearsLoopOfCalls reports whether it is time to look at the background work, which takes two looks to judge.
func (l *loopDetector) nearsLoopOfCalls() bool {
	_, failures := l.mostFailures()
	return failures >= loopFailures/2 || l.repeats.count >= loopRepeats/2
}

func (l *loopDetector) mostFailures() (command string, most int) {
	for key, count := range l.failures {
		if count > most {
			command, most = key, count
		}
	}
	return command, most
}

// describe returns "" if the agent is not in a loop.
func (l *loopDetector) describe() string {
	if l.compactions >= loopCompactions {
		return fmt.Sprintf("%d compactions with no change on disk", l.compactions)
	}
	if command, count := l.mostFailures(); count >= loopFailures {
		return fmt.Sprintf("`%s` failed %d times with no change on disk", excerpt(command), count)
	}
	return l.repeats.describe()
}

// withRoom returns m, or an empty map if m is nil or full.
func withRoom[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) >= maxCommands {
		return map[K]V{}
	}
	return m
}
