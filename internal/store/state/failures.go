package state

import (
	"cmp"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// The agent has moved on from a failure after it has started this many commands that do more than look, none of them
// the same again. A failed action may leave the work unfinished, so it gets longer. A failed check never expires.
const (
	workAfterFailure      = 4
	workAfterFailedAction = 12
)

// Since counts what the agent has done since a command began.
type Since struct {
	MovedOn bool `json:"moved_on,omitempty"` // it has started a command, edited a file or ended its turn
	Work    int  `json:"work,omitempty"`     // the commands that it has started and that do more than look
}

// noteStep counts a step of the agent's, and drops the failures that it has left behind. Pending commands are
// counted too, because Codex may report an exit status several steps late.
func (c *Commands) noteStep(e protocol.Event) {
	work := e.Kind == protocol.CommandStarted && len(c.Failures)+len(c.Pending) > 0 && shell.DoesWork(text.Short(e.Text, maxCommand))
	count := func(command *Command) {
		command.Since.MovedOn = true
		if work {
			command.Since.Work++
		}
	}
	for i := range c.Pending {
		if c.Pending[i].Returned {
			count(&c.Pending[i])
		}
	}
	for i := range c.Failures {
		count(&c.Failures[i])
	}
	c.Failures = slices.DeleteFunc(c.Failures, Command.isLeftBehind)
}

// addFailure replaces earlier attempts at the same job. It makes room by dropping the oldest failure that is not a check's, if there is one.
func (c *Commands) addFailure(failure Command) {
	if failure.isLeftBehind() {
		return
	}
	c.Failures = slices.DeleteFunc(c.Failures, func(earlier Command) bool {
		sameSteps := len(failure.Steps) > 0 && slices.Equal(earlier.Steps, failure.Steps)
		return earlier.Meaning != protocol.Check && !failure.Slip && (sameSteps || failure.isAnotherFormOf(earlier))
	})
	if len(c.Failures) >= maxFailures {
		removeFirst(&c.Failures, func(earlier Command) bool { return earlier.Meaning != protocol.Check })
	}
	c.Failures = keepLast(append(c.Failures, failure), maxFailures)
}

func (c Command) isLeftBehind() bool {
	switch {
	case c.Slip:
		return c.Since.MovedOn
	case c.Meaning == protocol.Check:
		return false
	case len(c.Steps) > 0:
		return c.Since.Work > workAfterFailedAction
	case strings.TrimSpace(c.Output) == "": // Such a status is mostly an answer, as from a health check.
		return c.Since.MovedOn
	}
	return c.Since.Work > workAfterFailure
}

// withoutResolved drops the failures that a command that has passed puts right.
func withoutResolved(list []Command, passed Command) []Command {
	return slices.DeleteFunc(list, func(failure Command) bool {
		switch {
		case failure.Passed(), failure.RunByReanchor, failure.Time.After(passed.Time):
			return false
		case failure.Meaning == protocol.Check && passed.Meaning != protocol.Check:
			return false
		case failure.Meaning == protocol.Check && len(failure.CheckKeys) > 0:
			return failure.coverageBy(passed) == shell.Covered || failure.hasCheckInAnotherForm(passed)
		}
		return passed.isAnotherFormOf(failure) || passed.tookStepsOf(failure)
	})
}

func (c Command) isAnotherFormOf(failure Command) bool {
	return shell.IsAnotherForm(shell.Attempt{Line: failure.Text, Dir: failure.Dir, Output: failure.Output}, shell.Attempt{Line: c.Text, Dir: c.Dir})
}

// hasCheckInAnotherForm recognizes a check that has passed through another program, such as pnpm for npm. Unlike
// another command, a check is not the same with other flags, because they may leave out the test that failed.
func (c Command) hasCheckInAnotherForm(passed Command) bool {
	return c.Dir == passed.Dir && slices.Equal(flagsOf(c.Key, c.Text), flagsOf(passed.Key, passed.Text)) && passed.isAnotherFormOf(c)
}

func flagsOf(key, line string) []string {
	return slices.DeleteFunc(strings.Fields(cmp.Or(key, line)), func(word string) bool { return !strings.HasPrefix(word, "-") })
}

// tookStepsOf reports whether c made the commit or push with which another command was to end, as the commit after a
// merge with conflicts does. The target of another action may be too wide to show that.
func (c Command) tookStepsOf(other Command) bool {
	if len(other.Steps) == 0 {
		return false
	}
	last := other.Steps[len(other.Steps)-1]
	return (last.Action == protocol.Commit || last.Action == protocol.Push) && slices.Contains(c.Steps, last)
}

// coverageBy returns the coverage of the check of c that a command covers least.
func (c Command) coverageBy(passed Command) shell.Coverage {
	if len(c.CheckKeys) == 0 {
		return shell.NotCovered
	}
	least := shell.Covered
	for _, key := range c.CheckKeys {
		best := shell.NotCovered
		for _, passedKey := range passed.CheckKeys {
			best = max(best, shell.Covers(passedKey, key))
		}
		least = min(least, best)
	}
	return least
}

// noteLikelyPasses drops the output of the failed checks that a task of the project's has probably run since. They
// stay among the checks, because that is not certain.
func (c *Commands) noteLikelyPasses(passed Command) {
	isCovered := func(check Command) bool {
		return !check.Passed() && !check.Time.After(passed.Time) && check.coverageBy(passed) == shell.LikelyCovered
	}
	c.Failures = slices.DeleteFunc(c.Failures, isCovered)
	for i, check := range c.Checks {
		if isCovered(check) {
			c.Checks[i].PassedSince = passed.CheckText()
		}
	}
}
