package state

import (
	"cmp"
	"slices"
	"time"

	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	maxPending    = 256
	maxFailures   = 8
	maxChecks     = 8
	maxCarriedOut = 20
	maxCutOff     = 8
	maxCommand    = 2000
)

type Command struct {
	ID            string          `json:"id"`
	Text          string          `json:"command"`
	Key           string          `json:"key,omitempty"`
	Dir           string          `json:"dir,omitempty"`
	Meaning       protocol.Reason `json:"meaning,omitempty"`
	Time          time.Time       `json:"time"`
	Digest        string          `json:"digest,omitempty"`
	Steps         []protocol.Step `json:"steps,omitempty"`
	Exit          *int            `json:"exit,omitempty"`
	Output        string          `json:"output,omitempty"`
	Task          string          `json:"task,omitempty"` // its name as a background task
	Returned      bool            `json:"returned,omitempty"`
	Branch        *string         `json:"branch,omitempty"` // where it began, if it may switch branches
	RunByReanchor bool            `json:"run_by_reanchor,omitempty"`
	// EditedDuring is set if a file was edited while it ran. Its result then covers only the tree that it began on.
	EditedDuring bool `json:"overtaken,omitempty"`
}

// Passed reports whether the command is known to have exited with status 0.
func (c Command) Passed() bool { return c.Exit != nil && *c.Exit == 0 }

func (c Command) sameAs(other Command) bool {
	return c.Dir == other.Dir && cmp.Or(c.Key, c.Text) == cmp.Or(other.Key, other.Text)
}

func newCommand(e protocol.Event) Command {
	command := Command{
		ID: e.ID, Text: text.Short(e.Text, maxCommand), Key: text.Short(e.Name, maxCommand),
		Dir: e.Dir, Meaning: e.Reason, Time: e.Time, Digest: e.Digest, Steps: e.Steps,
	}
	if e.Repository != nil {
		command.Branch = &e.Repository.Branch
	}
	return command
}

// Commands holds the outcomes of the agent's commands.
type Commands struct {
	Pending    []Command `json:",omitempty"` // running, or the transcript has yet to show the exit status
	CutOff     []Command `json:",omitempty"` // interrupted since the last brief, with an unknown outcome
	Finished   []Command `json:",omitempty"` // background commands that ended since the last brief
	Failures   []Command `json:",omitempty"` // failed, and have not passed since
	CarriedOut []Command `json:",omitempty"` // took an action, or may have
	Checks     []Command `json:",omitempty"` // the latest result of each check, oldest first
}

func (c *Commands) applyToCommands(e protocol.Event) {
	switch e.Kind {
	case protocol.CommandStarted:
		c.Pending = keepLast(append(c.Pending, newCommand(e)), maxPending)
		if len(e.Steps) > 0 {
			c.CarriedOut = keepLast(append(c.CarriedOut, newCommand(e)), maxCarriedOut)
		}
	case protocol.CommandEnded:
		c.applyEnd(e)
	case protocol.Verified:
		if e.Exit != nil {
			c.recordResult(Command{
				Text: e.Name, Dir: e.Dir, Meaning: protocol.Check, Time: e.Time,
				Digest: e.Digest, Exit: e.Exit, Output: e.Text, RunByReanchor: true,
			})
		}
	case protocol.FileEdited:
		for i := range c.Pending {
			c.Pending[i].EditedDuring = true
		}
	case protocol.AgentExited, protocol.Launched:
		// The agent that would report the running commands is gone.
		c.CutOff = keepLast(append(c.CutOff, c.Running()...), maxCutOff)
		c.Pending = slices.DeleteFunc(c.Pending, func(command Command) bool { return !command.Returned })
	}
}

func (c *Commands) applyEnd(e protocol.Event) {
	if i := slices.IndexFunc(c.CarriedOut, endedBy(e)); i >= 0 && e.Reason == protocol.Refused {
		c.CarriedOut = slices.Delete(c.CarriedOut, i, i+1)
	} else if i >= 0 && e.Exit != nil {
		c.CarriedOut[i].Exit = e.Exit
	}
	command, found := removeFirst(&c.Pending, endedBy(e))
	if !found && e.Exit != nil {
		command, found = removeFirst(&c.CutOff, endedBy(e))
	}
	if !found || e.Reason == protocol.Refused {
		return
	}
	if e.Digest != "" && !command.EditedDuring {
		command.Digest = e.Digest
	}
	switch {
	case e.Reason == protocol.Interrupted:
		c.CutOff = keepLast(append(c.CutOff, command), maxCutOff)
	case e.Reason == protocol.Background && e.Exit == nil:
		command.Task = cmp.Or(e.Name, command.ID)
		c.Pending = append(c.Pending, command)
	case e.Exit == nil:
		command.Returned = true
		c.Pending = append(c.Pending, command)
	default:
		command.Exit, command.Output = e.Exit, e.Text
		c.recordResult(command)
	}
}

func (c *Commands) recordResult(command Command) {
	if command.Task != "" {
		c.Finished = keepLast(append(c.Finished, command), maxCutOff)
	}
	if command.Meaning == protocol.Probe || command.Meaning == protocol.Unproven && command.Passed() {
		return
	}
	c.Failures = slices.DeleteFunc(c.Failures, command.sameAs)
	if !command.Passed() {
		c.Failures = keepLast(append(c.Failures, command), maxFailures)
	}
	if command.Meaning == protocol.Check {
		command.Output = ""
		c.Checks = keepLast(append(slices.DeleteFunc(c.Checks, command.sameAs), command), maxChecks)
	}
}

func (c *Commands) Running() []Command {
	return slices.DeleteFunc(slices.Clone(c.Pending), func(command Command) bool { return command.Returned })
}

// Awaiting returns the command that e ends, if its exit status is still unknown.
func (c *Commands) Awaiting(e protocol.Event) (Command, bool) {
	awaited := slices.Concat(c.Pending, c.CutOff)
	return removeFirst(&awaited, endedBy(e))
}

// endedBy matches a command by its id, or by its name as a background task.
func endedBy(e protocol.Event) func(Command) bool {
	return func(c Command) bool { return c.ID == e.ID || e.ID == "" && e.Name != "" && c.Task == e.Name }
}

// Checked reports whether some check passed on a tree, and none failed on it.
func (c *Commands) Checked(digest string, same func(a, b string) bool) bool {
	passed := false
	for _, command := range c.Checks {
		if same(command.Digest, digest) {
			passed = command.Passed()
			if !passed {
				break
			}
		}
	}
	return passed
}

// Verified reports whether reanchor itself has run a check.
func (c *Commands) Verified() bool {
	return slices.ContainsFunc(c.Checks, func(command Command) bool { return command.RunByReanchor })
}
