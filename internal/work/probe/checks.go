package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
	"reanchor/internal/sys/subprocess"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/work/check"
	"reanchor/internal/work/checkoutput"
	"reanchor/internal/work/checkpoint"
	"reanchor/protocol"
)

const checkTimeout = 5 * time.Minute // includes the repository's own script

// Check runs `reanchor check` on the work. Outside a repository the result is empty.
func (r Run) Check(ctx context.Context) check.Result { return r.check(ctx, r.CheckInput) }

// CheckForAgent is like Check, without the untracked files that the run has not touched.
func (r Run) CheckForAgent(ctx context.Context) check.Result {
	return r.check(ctx, r.CheckInputForAgent)
}

func (Run) check(ctx context.Context, inputOf func() (check.Input, error)) check.Result {
	ctx, cancel := context.WithTimeout(git.WithCache(ctx), checkTimeout)
	defer cancel()
	input, err := inputOf()
	switch {
	case errors.Is(err, git.ErrNone):
		return check.Result{}
	case err != nil:
		return check.Result{Problems: []string{err.Error()}}
	}
	return check.Run(ctx, input)
}

func (r Run) CheckInput() (check.Input, error) {
	found, err := findRepository(r.Dir)
	if err != nil {
		return check.Input{}, err
	}
	input := check.Input{
		Repo: found, Settings: r.Config.Check, Surfaces: r.Config.Surfaces, Paths: r.Config.Paths(found.Root),
		Script: config.TrustedNow(config.CheckScriptPath(found.Root)), Began: r.State.Began,
		ShownOutput: r.Config.Hider(found.Root).Output,
	}
	if before := r.State.Repository(found.Root); before.Root != "" {
		input.Before, input.FoundAt = &before.Repository, before.Time
		if len(before.Dirty) > 0 {
			input.AtStart = r.Checkpoints().AtStart(found.Root)
		}
	}
	input.Commands = append(checksOf(r.Config), text.Map(r.State.Histories, func(h state.CheckHistory) string { return h.Line })...)
	if below, _ := fsutil.Below(found.Root, fsutil.Resolve(r.Dir)); below != "." { // Package check reads them as run from the root.
		input.Commands = text.Map(input.Commands, func(line string) string { return r.RunIn(below, line) })
	}
	return input, nil
}

// CheckInputForAgent is like CheckInput, for a result that the model will read.
func (r Run) CheckInputForAgent() (check.Input, error) {
	input, err := r.CheckInput()
	input.Hidden = func(ctx context.Context, files []git.File) func(path string) bool {
		return r.OriginsOf(ctx, input.Repo, files).Hides
	}
	return input, err
}

// Verify runs the user's command. For --verify it does so in each changed worktree of the launch's repository, until
// one fails. It returns the events to record, of which the last decides, and the session's tree after the command.
func (r Run) Verify(ctx context.Context, command string, tree state.Tree) (events []protocol.Event, after state.Tree) {
	dirs := []string{r.Dir}
	if command == r.Config.Verify {
		dirs = r.verifyDirs(git.WithCache(ctx), tree)
	}
	for _, dir := range dirs {
		var verified protocol.Event
		if dir == r.Dir {
			verified, tree = r.verifyHere(ctx, command, tree)
		} else {
			verified, _ = r.In(dir).verifyHere(ctx, command, Worktree(ctx, dir))
		}
		events = append(events, verified)
		if *verified.Exit != 0 {
			break
		}
	}
	return events, tree
}

// verifyHere runs the command unless it has already passed on this tree.
func (r Run) verifyHere(ctx context.Context, command string, tree state.Tree) (protocol.Event, state.Tree) {
	began := time.Now()
	passed := func(c state.Command) bool {
		sameCheck := c.RunByReanchor && c.Text == command
		return sameCheck && c.Passed() && c.Digest == tree.Digest
	}
	if tree.Digest != "" && slices.ContainsFunc(r.State.Checks, passed) {
		return r.withCheckpoint(ctx, event.Lasting(began, event.Verified(command, r.Dir, tree.Digest, 0))), tree
	}
	result := subprocess.Task{Command: command, Dir: r.Dir, Limit: time.Duration(r.Config.VerifyTimeout)}.Run(ctx)
	output := ""
	if result.Exit != 0 {
		output = r.Config.Hider(r.Dir).Output(result.Output)
	}
	ctx, cancel := context.WithTimeout(git.WithCache(ctx), Timeout)
	defer cancel()
	tree = Worktree(ctx, r.Dir)
	verified := event.Lasting(began, event.Verified(command, r.Dir, tree.Digest, result.Exit))
	verified.Text, verified.Tests = output, checkoutput.CountTests(shell.Observe(command, r.Dir), result.Unmasked)
	return r.withCheckpoint(ctx, verified), tree
}

func (r Run) withCheckpoint(ctx context.Context, verified protocol.Event) protocol.Event {
	if *verified.Exit == 0 {
		verified.Checkpoint, _ = r.TakeCheckpoint(ctx, checkpoint.AtCheck) // The end of the turn or the launch reports a failure.
	}
	return verified
}

// FailureText returns the command and output of a Verified event, or "" if it passed.
func (r Run) FailureText(verified protocol.Event) string {
	if *verified.Exit == 0 {
		return ""
	}
	return fmt.Sprintf("$ %s\n%s\n(exit %d)", r.RunIn(verified.Dir, verified.Name), verified.Text, *verified.Exit)
}

// RunIn puts a cd in front of a command line, unless dir is the session's directory.
func (r Run) RunIn(dir, line string) string {
	if dir == "" || dir == r.Dir || line == "" {
		return line
	}
	return "cd " + shell.Join([]string{dir}) + " && " + line
}

// NextCheck picks the check to name: one that fails on the tree, else the one that the person gave, else the one that
// the agent ran last, else the narrowest proposal. It is empty if none of them can be run here.
func (r Run) NextCheck(result check.Result, tree state.Tree) (line string, fails bool) {
	for _, command := range r.State.Checks {
		if !command.Passed() && state.SameCode(command.Digest, tree.Digest) {
			return cmp.Or(command.Rerun, command.Key, command.Text), true
		}
	}
	for _, message := range slices.Backward(r.State.Said()) {
		given := slices.DeleteFunc(english.Commands(message.Text), func(line string) bool { return !shell.Observe(line, r.Dir).Check })
		if installed := r.Installed(given); len(installed) > 0 {
			return installed[0], false
		}
	}
	return cmp.Or(append([]string{r.State.LastCheck}, r.Installed(result.Checks)...)...), false
}

// Installed leaves out the command lines that start a check with a program that is not on PATH. One that is given by
// its path is taken to exist.
func (r Run) Installed(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return slices.ContainsFunc(shell.Observe(line, r.Dir).Checks, func(c shell.Check) bool {
			program := c.Programs[len(c.Programs)-1]
			_, err := exec.LookPath(program)
			return err != nil && !strings.Contains(line, "/"+program)
		})
	})
}

// Freshness tells whether a check ran on the files as they are now.
type Freshness string

const (
	Current Freshness = "current"
	Stale   Freshness = "stale"
	Unknown Freshness = "unknown"
)

// CheckStatus is the latest result of one check command.
type CheckStatus struct {
	state.Command
	Freshness Freshness  `json:"freshness"`
	SincePass *SincePass `json:"since_last_pass,omitempty"`
}

// CheckStatuses returns the checks that have run, newest first, each compared with the current worktree.
func (r Run) CheckStatuses(ctx context.Context) (checks []CheckStatus) {
	digests := map[string]string{} // by directory
	for _, command := range slices.Backward(r.State.Checks) {
		digest, cached := digests[command.Dir]
		if !cached {
			digest = Worktree(ctx, command.Dir).Digest
			digests[command.Dir] = digest
		}
		freshness := Stale
		switch {
		case command.Dir != "" && !fsutil.Exists(command.Dir): // Its worktree has been removed.
		case digest == "" || command.Digest == "":
			freshness = Unknown
		case digest == command.Digest:
			freshness = Current
		}
		checks = append(checks, CheckStatus{command, freshness, r.sincePass(ctx, command)})
	}
	return checks
}
