package store

import (
	"errors"
	"os"
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// InRepository ties a commit or a push to the repository that dir is in, since "origin main" means
// something else in each. Linked worktrees are one repository.
func InRepository(step protocol.Step, dir string) protocol.Step {
	if step.Action != protocol.Commit && step.Action != protocol.Push {
		return step
	}
	step.Repo = "?"
	if found, err := git.Find(dir); err == nil && dir != "" {
		step.Repo = found.CommonDir
	}
	return step
}

// StandingGrants gives the grants that outlast resets, for a run in worktree.
func StandingGrants(c config.Config, worktree string) []protocol.Step {
	steps := c.Allow.Steps()
	for i, step := range steps {
		steps[i] = InRepository(step, worktree)
	}
	return steps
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
