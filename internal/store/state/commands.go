package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/sys/shell"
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
	ID            string            `json:"id"`
	Text          string            `json:"command"`
	Key           string            `json:"key,omitempty"`
	Dir           string            `json:"dir,omitempty"`
	Meaning       protocol.Reason   `json:"meaning,omitempty"`
	Time          time.Time         `json:"time"`
	Digest        string            `json:"digest,omitempty"`
	Steps         []protocol.Step   `json:"steps,omitempty"`
	Effects       []protocol.Effect `json:"effects,omitempty"`
	Exit          *int              `json:"exit,omitempty"`
	Output        string            `json:"output,omitempty"`
	Task          string            `json:"task,omitempty"` // its name as a background task
	Returned      bool              `json:"returned,omitempty"`
	Branch        *string           `json:"branch,omitempty"` // where it began, if it may switch branches
	RunByReanchor bool              `json:"run_by_reanchor,omitempty"`
	// EditedDuring is set if a file was edited while it ran. Its result then covers only the tree that it began on.
	EditedDuring bool `json:"overtaken,omitempty"`

	// Background is set if the agent did not wait for it. Stopped is set if it was then ended on purpose, which is no failure.
	Background bool `json:"background,omitempty"`
	Stopped    bool `json:"stopped,omitempty"`

	// Rerun runs only its checks, from the run's directory.
	Rerun string `json:"rerun,omitempty"`
	// Result is "passed" or "failed" if that was read from the output. In Checks and Failures such a command has no Exit.
	Result string `json:"read_from_output,omitempty"`
	// Tests is how many tests it ran, if its runner printed that.
	Tests *int `json:"tests,omitempty"`
	// CheckKeys identify its checks, without those that have passed in a later command.
	CheckKeys []string `json:"check_keys,omitempty"`
	// PassedSince is a task that has passed since this check failed, and that probably includes it.
	PassedSince string `json:"passed_since,omitempty"`

	// Checkpoint has the files from before a command that can discard them, and once a check has ended, those that it ran on.
	Checkpoint int `json:"checkpoint,omitempty"`
	// LastPass is the Checkpoint of the last pass of a check that now fails.
	LastPass int `json:"last_pass,omitempty"`

	// Slip is set for a failure that says nothing about the work, such as a wrong path.
	Slip  bool  `json:"slip,omitempty"`
	Since Since `json:"since,omitzero"`
}

// Passed reports whether the output showed a pass, or else the command is known to have exited with status 0.
func (c Command) Passed() bool {
	if c.Result != "" {
		return c.Result == event.ResultPassed
	}
	return c.Exit != nil && *c.Exit == 0
}

// Evidence says how the outcome is known: "exit 1", or "read from the output".
func (c Command) Evidence() string {
	if c.Result != "" {
		return "read from the output"
	}
	return ExitText(c.Exit)
}

// Outcome is like Evidence, but also says what was read: "passed, read from the output".
func (c Command) Outcome() string {
	if c.Result != "" {
		return c.Result + ", " + c.Evidence()
	}
	return c.Evidence()
}

func ExitText(exit *int) string {
	if exit == nil {
		return "exit status unknown"
	}
	return "exit " + strconv.Itoa(*exit)
}

// CheckText returns the command, or only its checks if it is a script of several lines.
func (c Command) CheckText() string {
	if c.Rerun != "" && c.Meaning == protocol.Check && strings.Contains(c.Text, "\n") {
		return c.Rerun
	}
	return c.Text
}

func (c Command) sameAs(other Command) bool {
	return c.Dir == other.Dir && cmp.Or(c.Key, c.Text) == cmp.Or(other.Key, other.Text)
}

func newCommand(e protocol.Event) Command {
	command := Command{
		ID: e.ID, Text: text.Short(e.Text, maxCommand), Key: text.Short(e.Name, maxCommand),
		Dir: e.Dir, Meaning: e.Reason, Time: e.Time, Digest: e.Digest, Steps: e.Steps, Effects: e.Effects, Checkpoint: e.Checkpoint,
	}
	if len(e.Rerun) <= maxCommand { // A part of a command line must never be offered for running.
		command.Rerun = e.Rerun
	}
	if e.Repository != nil {
		command.Branch = &e.Repository.Branch
	}
	return command
}

// Commands holds the outcomes of the agent's commands.
type Commands struct {
	Pending    []Command      `json:",omitempty"` // running, or the transcript has yet to show the exit status
	CutOff     []Command      `json:",omitempty"` // interrupted since the last brief, with an unknown outcome
	Finished   []Command      `json:",omitempty"` // background commands that ended since the last brief
	Failures   []Command      `json:",omitempty"` // failed, and still matter
	CarriedOut []Command      `json:",omitempty"` // took an action, or may have
	Checks     []Command      `json:",omitempty"` // the latest result of each check, oldest first
	Histories  []CheckHistory `json:",omitempty"`

	// LastCheck is the Rerun of the check that the agent ran last, whatever its result. It is empty if that could not start.
	LastCheck string `json:",omitempty"`
	// LastPass is the checkpoint on which a check last passed.
	LastPass int `json:",omitempty"`
}

func (c *Commands) applyToCommands(e *protocol.Event) {
	switch e.Kind {
	case protocol.CommandStarted:
		c.noteStep(*e)
		c.Pending = keepLast(append(c.Pending, newCommand(*e)), maxPending)
		if slices.ContainsFunc(e.Steps, func(step protocol.Step) bool { return step.Action != protocol.Edit }) { // The diff shows an edit.
			c.CarriedOut = keepLast(append(c.CarriedOut, newCommand(*e)), maxCarriedOut)
		}
	case protocol.CommandEnded:
		c.applyEnd(e)
	case protocol.Verified:
		if e.Exit != nil {
			c.recordResult(Command{
				Text: e.Name, Dir: e.Dir, Meaning: protocol.Check, Time: e.Time,
				Digest: e.Digest, Exit: e.Exit, Output: e.Text, RunByReanchor: true, Checkpoint: e.Checkpoint, Tests: e.Tests,
			})
		}
	case protocol.TurnEnded:
		c.noteStep(*e)
		for i := range c.Pending {
			c.Pending[i].Background = !c.Pending[i].Returned
		}
	case protocol.FileEdited:
		c.noteStep(*e)
		for i := range c.Pending {
			c.Pending[i].EditedDuring = true
		}
	case protocol.AgentExited, protocol.Launched:
		// The agent that would report the running commands is gone.
		for _, command := range c.Running() {
			c.cutOff(command, e.Exit != nil && (*e.Exit == 0 || isStopSignal(*e.Exit)))
		}
		c.Pending = slices.DeleteFunc(c.Pending, func(command Command) bool { return !command.Returned })
	}
}

func (c *Commands) applyEnd(e *protocol.Event) {
	if i := slices.IndexFunc(c.CarriedOut, endedBy(*e)); i >= 0 && e.Reason == protocol.Refused {
		c.CarriedOut = slices.Delete(c.CarriedOut, i, i+1)
	} else if i >= 0 {
		c.CarriedOut[i].Exit = cmp.Or(e.Exit, c.CarriedOut[i].Exit)
		c.CarriedOut[i].addResults(e.Effects)
	}
	command, found := removeFirst(&c.Pending, endedBy(*e))
	if !found && (e.Exit != nil || e.Reason == protocol.Refused) {
		command, found = removeFirst(&c.CutOff, endedBy(*e))
	}
	if !found || e.Reason == protocol.Refused {
		return
	}
	if e.Digest != "" && !command.EditedDuring {
		command.Digest = e.Digest
	}
	if !command.Returned && !command.Background { // A late result is about the files as they were when the call returned.
		command.Checkpoint = e.Checkpoint
	}
	command.addResults(e.Effects)
	command.Tests = cmp.Or(e.Tests, command.Tests)
	c.noteLastCheck(command, *e)
	if e.Reason == protocol.Check || e.Reason == protocol.Probe {
		command.Meaning = e.Reason
	}
	if e.Result != "" || e.Exit != nil && command.Meaning == protocol.Check {
		command.Result = e.Result // A real status replaces what was read before it came.
	}
	switch {
	case e.Reason == protocol.Interrupted, command.Background && e.Exit != nil && (isStopSignal(*e.Exit) || command.Stopped && *e.Exit != 0):
		c.cutOff(command, true)
	case e.Reason == protocol.Background && e.Exit == nil:
		command.Task, command.Background = cmp.Or(e.Name, command.ID), true
		c.Pending = append(c.Pending, command)
	case e.Exit == nil:
		command.Returned = true
		if command.Result == event.ResultFailed {
			command.Output = e.Text
		}
		c.Pending = append(c.Pending, command)
		c.recordReadResult(command) // The exit status may never come.
	default:
		command.Exit, command.Output = e.Exit, cmp.Or(e.Text, command.Output)
		c.recordResult(command)
	}
}

func (c *Commands) cutOff(command Command, onPurpose bool) {
	command.Stopped = command.Background && onPurpose
	c.CutOff = keepLast(append(c.CutOff, command), maxCutOff)
}

// isStopSignal recognizes the status that SIGHUP, SIGINT or SIGTERM leaves. SIGKILL may mean a lack of memory.
func isStopSignal(exit int) bool { return exit == 129 || exit == 130 || exit == 143 }

func (c *Commands) noteLastCheck(command Command, end protocol.Event) {
	if command.Rerun == "" {
		return
	}
	if !command.Returned {
		c.LastCheck = command.Rerun
	}
	if end.Result == event.ResultMissing && c.LastCheck == command.Rerun {
		c.LastCheck = ""
	}
}

func (c *Commands) recordResult(command Command) {
	c.recordReadResult(command)
	result := command.Result
	if result == event.ResultMissing {
		command.Result, command.Slip = "", true
	}
	if command.Task != "" {
		c.Finished = keepLast(append(c.Finished, command), maxCutOff)
	}
	if result == event.ResultFailed || command.Meaning == protocol.Probe {
		return
	}
	if result != "" {
		// The exit status is not a check's, but the line may have failed in another command.
		command.Meaning, command.Result = protocol.Unproven, ""
	}
	if command.Meaning != protocol.Unproven || !command.Passed() {
		c.recordOutcome(command)
	}
}

// recordReadResult records a result that was read from the output, without the exit status, which is not the check's.
func (c *Commands) recordReadResult(command Command) {
	if command.Result == event.ResultPassed || command.Result == event.ResultFailed {
		command.Meaning, command.Exit = protocol.Check, nil
		c.recordOutcome(command)
	}
}

func (c *Commands) recordOutcome(command Command) {
	if command.Meaning == protocol.Check && command.Rerun != "" {
		command.CheckKeys = text.Map(shell.Observe(command.Rerun, command.Dir).Checks, func(check shell.Check) string { return check.Key })
	}
	if !command.Passed() && !command.RunByReanchor && command.Result == "" {
		command.Slip = command.Slip || shell.IsSlip(command.Text, command.Output)
	}
	if command.Meaning == protocol.Check && command.Passed() {
		c.LastPass = max(c.LastPass, command.Checkpoint)
	} else if command.Meaning == protocol.Check {
		command.LastPass = lastPassOf(command, c.Checks)
	}
	switch {
	case command.Passed() && command.Meaning != protocol.Check && (len(c.Failures) == 0 || command.mayHideFailure()): // It puts nothing right.
	case command.Passed():
		c.Failures, c.Checks = withoutResolved(withoutReplaced(c.Failures, command), command), withoutResolved(c.Checks, command)
		c.noteLikelyPasses(command)
	case command.Slip:
		c.addFailure(command)
		return // A check that did not start has no result, and its last one stands.
	default:
		c.Failures = withoutReplaced(c.Failures, command)
		c.addFailure(command)
	}
	if command.Meaning == protocol.Check {
		c.addToHistory(command)
		command.Output = ""
		c.Checks = keepLast(append(withoutReplaced(c.Checks, command), command), maxChecks)
	}
}

// lastPassOf returns the newest checkpoint on which a failed check passed, by itself or as a part of a wider one.
func lastPassOf(failed Command, earlier []Command) (checkpoint int) {
	for _, check := range earlier {
		isSame := check.sameAs(failed) || slices.ContainsFunc(failed.CheckKeys, func(key string) bool { return slices.Contains(check.CheckKeys, key) })
		switch {
		case !isSame && failed.coverageBy(check) == shell.NotCovered:
		case check.Passed():
			checkpoint = max(checkpoint, check.Checkpoint)
		default:
			checkpoint = max(checkpoint, check.LastPass)
		}
	}
	return checkpoint
}

// withoutReplaced drops the earlier runs of a command, and each line all of whose checks have passed since.
func withoutReplaced(list []Command, latest Command) (kept []Command) {
	for _, earlier := range list {
		hadChecks := len(earlier.CheckKeys) > 0
		replaced := earlier.sameAs(latest) || hadChecks && slices.Equal(earlier.CheckKeys, latest.CheckKeys)
		if hadChecks && latest.Passed() {
			passed := func(key string) bool { return slices.Contains(latest.CheckKeys, key) }
			earlier.CheckKeys = slices.DeleteFunc(slices.Clone(earlier.CheckKeys), passed)
			replaced = replaced || len(earlier.CheckKeys) == 0
		}
		if !replaced {
			kept = append(kept, earlier)
		}
	}
	return kept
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
	id, task := e.ID, e.Name // Capturing the whole event would allocate a copy of it.
	return func(c Command) bool { return c.ID == id || id == "" && task != "" && c.Task == task }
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
