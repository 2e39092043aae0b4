package grant

import (
	"fmt"
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/protocol"
)

// Approve records the person's approval, and posts a message about it to the agent.
func Approve(r store.Run, step protocol.Step) error {
	if err := store.RequirePerson(); err != nil {
		return err
	}
	now, err := r.Current()
	if err != nil {
		return err
	}
	if !r.Live(now) {
		return fmt.Errorf("run %s is not running, and resuming it is a reset; resume it with `--allow %s`, or approve it in the prompt",
			r.ID(), step.Action)
	}
	frozen, _ := r.Launch(now.Launch).Config() // On an error, the guard still enforces the ban.
	if slices.ContainsFunc(frozen.Forbid.Steps(), func(ban protocol.Step) bool { return approval.Covers(ban, step) }) {
		return fmt.Errorf("%s is forbidden in run %s; only a launch without that --forbid lifts it", step, r.ID())
	}
	// A step that is being held keeps the repository that it was held in.
	if i := slices.IndexFunc(now.Ledger.Held, func(h state.HeldStep) bool { return h.String() == step.String() }); i >= 0 {
		step.Repo = now.Ledger.Held[i].Repo
	} else {
		step = InRepository(step, now.Worktree)
	}
	message := fmt.Sprintf("The user has approved `%s` from a terminal, until the next reset.", step)
	return r.Record(event.Approved(protocol.Terminal, "", step), event.PostedUntilReset(message))
}

// Revoke takes back every approval of a step. Anyone may: it only tightens the guard.
func Revoke(r store.Run, step protocol.Step) error {
	return r.Record(event.Revoked(step), event.Posted(fmt.Sprintf("The user has revoked `%s`.", step)))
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
