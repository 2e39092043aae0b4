package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"reanchor/internal/sys/git"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// FindRun finds the run that a command means: the one named, else the one that the caller is part
// of, else the latest of the worktree that dir is in.
func FindRun(name, dir string, signatures ...procs.ProcessSignature) (Run, error) {
	if name == "" {
		if entry, _, found := Enclosing(signatures...); found && entry.Unsupervised {
			return entry.Run, nil
		}
	}
	if launch, inside := CurrentLaunch(); inside && name == "" {
		if run, err := launch.Run(); err == nil {
			return run, nil
		}
	}
	stateDir, err := DefaultStateDir()
	if err != nil {
		return Run{}, err
	}
	if name != "" {
		return stateDir.named(name)
	}
	place := Worktree(dir)
	entry, err := stateDir.Latest(func(e Entry) bool { return e.Worktree == place || slices.Index(e.Roots, place) == 0 })
	if err != nil {
		return Run{}, fmt.Errorf("%w in %s; start one with `reanchor claude`, or name one from `reanchor list`%s", err, place, stateDir.unreadableRunHint())
	}
	return entry.Run, nil
}

// Worktree is the root of the repository that dir is in, or else dir.
func Worktree(dir string) string {
	if found, err := git.Find(dir); err == nil {
		return found.Root
	}
	return dir
}

// CurrentLaunch is the launch that this process was started under, if any.
func CurrentLaunch() (Launch, bool) {
	dir := os.Getenv(LaunchVariable)
	return Launch{dir}, dir != ""
}

// WorkingDir is the working directory, spelled without symbolic links as the agents and git do.
func WorkingDir() (string, error) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fmt.Errorf("cannot tell the working directory: %w; change to one that exists", err)
	}
	return dir, nil
}

// Enclosing finds the live run that this process works for by its ancestors, since a session with
// no host marks no environment, and may have another run's. Own is false where an agent that is no
// part of the run stands in between.
func Enclosing(signatures ...procs.ProcessSignature) (entry Entry, own, found bool) {
	stateDir, err := DefaultStateDir()
	if err != nil {
		return Entry{}, false, false
	}
	// Of the sessions that share an editor's process, the one that runs a command was heard last.
	live := stateDir.LiveRuns()
	slices.SortFunc(live, func(a, b Entry) int { return b.Updated.Compare(a.Updated) })
	own = true
	for id, isAgent := range procs.Ancestors(signatures...) {
		if i := slices.IndexFunc(live, func(e Entry) bool { return id == e.HookProcess || id == e.AgentProcess || id == e.Host }); i >= 0 {
			return live[i], own, true
		}
		own = own && !isAgent
	}
	return Entry{}, false, false
}

// RequirePerson fails in a process that a supervised agent started, however it got there.
func RequirePerson() error {
	refusal := errors.New("only the person can do this, and this process was started under a supervised agent; run it in another terminal")
	if _, inside := CurrentLaunch(); inside {
		return refusal
	}
	var agents []protocol.ProcessID
	if stateDir, err := DefaultStateDir(); err == nil {
		entries, _ := stateDir.List() // The ancestors' own markers remain to go by.
		for _, entry := range entries {
			agents = slices.Concat(agents, entry.Processes, []protocol.ProcessID{entry.Host, entry.AgentProcess})
		}
	}
	for pid := os.Getppid(); pid > 0; {
		ancestor, err := procs.Describe(pid)
		if err != nil {
			break
		}
		if slices.Contains(agents, ancestor.ProcessID) || procs.HasVariable(pid, LaunchVariable) {
			return refusal
		}
		pid = ancestor.Parent
	}
	return nil
}
