package brief

import (
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// Approvals lists the steps that are allowed, refused, held or already done.
type Approvals struct {
	Expired               bool             `json:"approvals_expired"`
	Standing              []protocol.Step  `json:"standing_grants,omitempty"`
	Granted               []protocol.Step  `json:"grants,omitempty"` // since the last reset
	Revoked               []protocol.Step  `json:"revoked,omitempty"`
	Forbidden             []protocol.Step  `json:"forbidden,omitempty"`
	ObjectiveWantsCommits bool             `json:"objective_asks_for_commits,omitempty"`
	Waiting               []state.HeldStep `json:"waiting,omitempty"`
	CarriedOut            []state.Command  `json:"carried_out,omitempty"`
}

// ApprovalsOf combines a run's ledger with its configuration.
func ApprovalsOf(s *state.State, c config.Config) Approvals {
	a := Approvals{Expired: s.Context(s.Session, "").Expired, Forbidden: c.Forbid.Steps(), CarriedOut: s.CarriedOut}
	strict := c.Guard == config.GuardStrict
	revokedSince := func(number int, step protocol.Step) bool {
		return slices.ContainsFunc(s.Ledger.Revocations, func(r state.Grant) bool { return r.Number > number && approval.Covers(r.Step, step) })
	}
	a.Standing = slices.DeleteFunc(c.Allow.Steps(), func(step protocol.Step) bool { return revokedSince(0, step) })
	a.ObjectiveWantsCommits = !strict && approval.WordsOf(s).WantCommits() && !revokedSince(0, protocol.Step{Action: protocol.Commit})
	for _, grant := range s.Ledger.Grants {
		counts := grant.How != protocol.Requested || !strict
		if counts && !revokedSince(grant.Number, grant.Step) && !slices.Contains(a.Granted, grant.Step) {
			a.Granted = append(a.Granted, grant.Step)
		}
	}
	for _, revocation := range s.Ledger.Revocations {
		a.Revoked = append(a.Revoked, revocation.Step)
	}
	a.Waiting = slices.DeleteFunc(slices.Clone(s.Ledger.Held), func(hold state.HeldStep) bool {
		return slices.ContainsFunc(a.Granted, func(grant protocol.Step) bool { return approval.Covers(grant, hold.Step) })
	})
	return a
}

func approvalsSection(a Approvals) part {
	var expired, commits literal
	if a.Expired {
		expired = literal("Expired: " + config.ActionNames(protocol.Actions()) +
			". Any approval given before the reset no longer counts; unless it is listed here, ask the user again before such a step.")
	}
	if a.Expired && a.ObjectiveWantsCommits {
		commits = "The objective asks for commits, so you may commit."
	}
	named := func(steps []protocol.Step) []string { return text.Map(steps, protocol.Step.String) }
	done := text.Map(a.CarriedOut, func(c state.Command) string { return state.ExitText(c.Exit) + ": " + shortCommand(c.Text) })
	slices.Reverse(done)
	return section("Approvals",
		share{expired, neverCut},
		share{commits, neverCut},
		share{listOf("Standing, through every reset:", named(a.Standing)), 8},
		share{listOf("Forbidden:", named(a.Forbidden)), 8},
		share{listOf("Revoked:", named(a.Revoked)), 4},
		share{listOf("Already carried out, newest first; do not repeat one that succeeded:", done), 4},
		share{listOf("Approved since the reset:", named(a.Granted)), 2},
		share{listOf("Held, and waiting for the user:", text.Map(a.Waiting, state.HeldStep.String)), 2},
	)
}
