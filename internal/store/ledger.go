package store

import (
	"fmt"
	"slices"

	"reanchor/internal/guard/approval"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// Approve records the person's approval, and has the agent told of it.
func (r Run) Approve(step protocol.Step) error {
	if err := RequirePerson(); err != nil {
		return err
	}
	now, err := r.Current()
	if err != nil {
		return err
	}
	if !r.Live(now) {
		return fmt.Errorf("run %s is not running, and resuming it is a reset; resume it with `--allow %s`, or approve it in the prompt", r.ID(), step.Action)
	}
	frozen, _ := r.Launch(now.Launch).Config() // The guard enforces a ban whatever is said here.
	if slices.ContainsFunc(frozen.Forbid.Steps(), func(ban protocol.Step) bool { return approval.Covers(ban, step) }) {
		return fmt.Errorf("%s is forbidden in run %s; only a launch without that --forbid lifts it", step, r.ID())
	}
	// A target that waits means the repository that it was held in.
	if i := slices.IndexFunc(now.Ledger.Held, func(h state.HeldStep) bool { return h.String() == step.String() }); i >= 0 {
		step = now.Ledger.Held[i].Step
	} else {
		step = InRepository(step, now.Worktree)
	}
	return r.Record(
		protocol.Event{Kind: protocol.Approved, Reason: protocol.Terminal, Steps: []protocol.Step{step}},
		protocol.Event{Kind: protocol.Posted, Reason: protocol.Terminal, Text: fmt.Sprintf("The user has approved `%s` from a terminal, until the next reset.", step)})
}

// Revoke takes back every approval of a step. Anyone may: it only tightens the guard.
func (r Run) Revoke(step protocol.Step) error {
	return r.Record(
		protocol.Event{Kind: protocol.Revoked, Steps: []protocol.Step{step}},
		protocol.Event{Kind: protocol.Posted, Text: fmt.Sprintf("The user has revoked `%s`.", step)})
}
