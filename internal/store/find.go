package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"reanchor/internal/sys/git"
	"reanchor/internal/sys/procs"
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
		return Run{}, fmt.Errorf("%w in %s; start one with `reanchor claude`, or name one from `reanchor list`%s", err, place, stateDir.unreadable())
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
