package grant

import (
	"fmt"
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/git"
	"reanchor/protocol"
)

// Revoke takes back every approval of a step. Anyone may: it only tightens the guard.
func Revoke(r store.Run, step protocol.Step) error {
	now, err := r.Current()
	if err != nil {
		return err
	}
	events := event.List(event.Revoked(step), event.Posted(fmt.Sprintf("The user has revoked `%s`.", step)))
	for _, in := range now.Unread {
		if slices.ContainsFunc(in.Steps, func(approved protocol.Step) bool { return approval.Covers(step, approved) }) {
			events = append(events, event.InputRevoked(in.ID))
		}
	}
	return r.Record(events...)
}

// InRepository ties a commit, a push or another everyday step to the repository that dir is in, since "origin main" means
// something else in each. Linked worktrees are one repository.
func InRepository(step protocol.Step, dir string) protocol.Step {
	if step.Action != protocol.Commit && step.Action != protocol.Push && !step.Everyday {
		return step
	}
	step.Repo = "?"
	if found, err := git.Find(dir); err == nil && dir != "" {
		step.Repo = found.CommonDir
	}
	return step
}

// Standing returns the grants of --allow, which outlast resets.
func Standing(c config.Config, worktree string) []protocol.Step {
	steps := c.Allow.Steps()
	for i, step := range steps {
		steps[i] = InRepository(step, worktree)
	}
	return steps
}
