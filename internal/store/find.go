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

// FindRun returns the run that a command means: the one named, else the one that this process belongs to, else
// the latest in the worktree of dir.
func FindRun(name, dir string, signatures ...procs.ProcessSignature) (Run, error) {
	if name == "" {
		if entry, _, found := Enclosing(signatures...); found && entry.Unsupervised {
			return entry.Run, nil
		}
		if launch, inside := CurrentLaunch(); inside {
			if run, err := launch.Run(); err == nil {
				return run, nil
			}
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
		const advice = "start one with `reanchor claude`, or name one from `reanchor list`"
		return Run{}, fmt.Errorf("%w in %s; %s%s", err, place, advice, stateDir.unreadableRunHint())
	}
	return entry.Run, nil
}

// Worktree returns the root of the repository that holds dir, or else dir.
func Worktree(dir string) string {
	if found, err := git.Find(dir); err == nil {
		return found.Root
	}
	return dir
}

// CurrentLaunch returns the launch that this process was started under, if any.
func CurrentLaunch() (Launch, bool) {
	dir := os.Getenv(LaunchVariable)
	return Launch{dir}, dir != ""
}

// DigestsDir returns where this process remembers the hashes of files, or "" if it has no state directory.
func DigestsDir() string {
	if launch, inside := CurrentLaunch(); inside {
		return launch.Store().digestsDir()
	}
	stateDir, err := DefaultStateDir()
	if err != nil {
		return ""
	}
	return stateDir.digestsDir()
}

// WorkingDir returns the working directory without symbolic links, as the agents and git report it.
func WorkingDir() (string, error) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fmt.Errorf("cannot determine the working directory: %w; change to one that exists", err)
	}
	return dir, nil
}

// Enclosing finds the live run of this process by its ancestors. The environment is not enough: a session
// without a host sets no variable, and may inherit another run's. own is false if an agent that is not part of
// the run lies in between.
func Enclosing(signatures ...procs.ProcessSignature) (entry Entry, own, found bool) {
	stateDir, err := DefaultStateDir()
	if err != nil {
		return Entry{}, false, false
	}
	// If several sessions share an editor's process, the one that runs this command had the latest hook.
	live := stateDir.LiveRuns()
	slices.SortFunc(live, newestFirst)
	own = true
	for id, isAgent := range procs.Ancestors(signatures...) {
		i := slices.IndexFunc(live, func(e Entry) bool { return id == e.HookProcess || id == e.AgentProcess || id == e.Host })
		if i >= 0 {
			return live[i], own, true
		}
		own = own && !isAgent
	}
	return Entry{}, false, false
}

// RequirePerson fails in any descendant of a supervised agent.
func RequirePerson() error {
	refusal := errors.New("only the user can do this, and this process was started under a supervised agent; run it in another terminal")
	if _, inside := CurrentLaunch(); inside {
		return refusal
	}
	var agents []protocol.ProcessID
	if stateDir, err := DefaultStateDir(); err == nil {
		entries, _ := stateDir.List() // If this fails, the ancestors' environments are still checked.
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
