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
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
	"reanchor/internal/sys/subprocess"
	"reanchor/internal/text/english"
	"reanchor/internal/work/check"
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
	}
	if before := r.State.Repository(found.Root); before.Root != "" {
		input.Before, input.FoundAt = &before.Repository, before.Time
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

// Verify runs the user's command, unless it has already passed on this tree. It returns the event to record,
// and the tree after the command.
func (r Run) Verify(ctx context.Context, command string, tree state.Tree) (protocol.Event, state.Tree) {
	dir := cmp.Or(r.State.SessionDir, r.Dir)
	passed := func(c state.Command) bool {
		sameCheck := c.RunByReanchor && c.Text == command
		return sameCheck && c.Passed() && c.Digest == tree.Digest
	}
	if tree.Digest != "" && slices.ContainsFunc(r.State.Checks, passed) {
		return r.withCheckpoint(ctx, event.Verified(command, dir, tree.Digest, 0)), tree
	}
	result := subprocess.Task{Command: command, Dir: dir, Limit: time.Duration(r.Config.VerifyTimeout)}.Run(ctx)
	output := ""
	if result.Exit != 0 {
		output = r.Config.Hider(dir).Output(result.Output, "")
	}
	ctx, cancel := context.WithTimeout(git.WithCache(ctx), Timeout)
	defer cancel()
	tree = Worktree(ctx, r.Dir)
	verified := event.Verified(command, dir, tree.Digest, result.Exit)
	verified.Text = output
	return r.withCheckpoint(ctx, verified), tree
}

func (r Run) withCheckpoint(ctx context.Context, verified protocol.Event) protocol.Event {
	if *verified.Exit == 0 {
		verified.Checkpoint, _ = r.TakeCheckpoint(ctx, checkpoint.AtCheck) // The end of the turn or the launch reports a failure.
	}
	return verified
}

// FailureText returns the command and output of a Verified event, or "" if it passed.
func FailureText(verified protocol.Event) string {
	if *verified.Exit == 0 {
		return ""
	}
	return fmt.Sprintf("$ %s\n%s\n(exit %d)", verified.Name, verified.Text, *verified.Exit)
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
		case digest == "" || command.Digest == "":
			freshness = Unknown
		case digest == command.Digest:
			freshness = Current
		}
		checks = append(checks, CheckStatus{command, freshness, r.sincePass(ctx, command)})
	}
	return checks
}
