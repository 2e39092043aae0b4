package brief

import (
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/protect"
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
	ForbiddenByRepository []string         `json:"forbidden_by_repository,omitempty"` // as in "push in /src/shop"
	Protected             []string         `json:"protected,omitempty"`               // patterns
	ObjectiveWantsCommits bool             `json:"objective_asks_for_commits,omitempty"`
	Waiting               []state.HeldStep `json:"waiting,omitempty"`
	CarriedOut            []state.Command  `json:"carried_out,omitempty"`
}

// ApprovalsOf combines a run's ledger with its configuration.
func ApprovalsOf(s *state.State, c config.Config) Approvals {
	a := Approvals{Expired: s.Context(s.Session, "").Expired, Forbidden: c.Forbid.Steps(), CarriedOut: s.CarriedOut}
	a.Protected = protect.Names(s)
	for _, repository := range c.Repositories {
		for _, step := range repository.Forbid {
			a.ForbiddenByRepository = append(a.ForbiddenByRepository, step+" in "+repository.Root)
		}
	}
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
		return anyCovers(a.Granted, hold.Step)
	})
	return a
}

// withoutOverruled drops each entry that a stronger one makes void or needless, so that no two disagree.
func (a Approvals) withoutOverruled() Approvals {
	without := func(steps []protocol.Step, stronger ...[]protocol.Step) []protocol.Step {
		return slices.DeleteFunc(slices.Clone(steps), func(step protocol.Step) bool { return anyCovers(slices.Concat(stronger...), step) })
	}
	a.Standing = without(a.Standing, a.Forbidden)
	a.Revoked = without(a.Revoked, a.Forbidden, a.Granted) // Granted has only what came after the revocation.
	a.Granted = without(a.Granted, a.Forbidden, a.Standing)
	a.ObjectiveWantsCommits = a.ObjectiveWantsCommits && !anyCovers(slices.Concat(a.Forbidden, a.Standing), protocol.Step{Action: protocol.Commit})
	return a
}

func anyCovers(scopes []protocol.Step, step protocol.Step) bool {
	return slices.ContainsFunc(scopes, func(scope protocol.Step) bool { return approval.Covers(scope, step) })
}

// expiredStatement leaves out the actions that a reset does not affect.
func (a Approvals) expiredStatement() literal {
	if !a.Expired {
		return ""
	}
	allowed := slices.Concat(a.Standing, a.Granted)
	expired := slices.DeleteFunc(protocol.Actions(), func(action protocol.Action) bool {
		return action == protocol.Commit && a.ObjectiveWantsCommits || anyCovers(slices.Concat(a.Standing, a.Forbidden), protocol.Step{Action: action})
	})
	var sentences []string
	if len(expired) > 0 {
		except := ""
		if slices.ContainsFunc(allowed, func(step protocol.Step) bool { return slices.Contains(expired, step.Action) }) {
			except = ", except as approved below"
		}
		sentences = append(sentences, "Expired: "+config.ActionNames(expired)+except+
			". Approvals of these from before the reset no longer count; ask the user again before doing one.")
	}
	if a.ObjectiveWantsCommits {
		commit := protocol.Step{Action: protocol.Commit}
		sentences = append(sentences, "The objective asks for commits, so you may commit"+a.exceptions(commit)+".")
	}
	return literal(strings.Join(sentences, " "))
}

// exceptions points to the entries that take back a part of what is allowed.
func (a Approvals) exceptions(allowed ...protocol.Step) string {
	if slices.ContainsFunc(slices.Concat(a.Forbidden, a.Revoked), func(step protocol.Step) bool { return anyCovers(allowed, step) }) {
		return ", except what is forbidden or revoked below"
	}
	return ""
}

func approvalsSection(a Approvals) part {
	a = a.withoutOverruled()
	named := func(steps []protocol.Step) []string { return text.Map(steps, protocol.Step.String) }
	return section("Approvals",
		share{a.expiredStatement(), neverCut},
		share{listOf("Approved for the whole run"+a.exceptions(a.Standing...)+":", named(a.Standing)), 8},
		share{listOf("Approved since the reset"+a.exceptions(a.Granted...)+":", named(a.Granted)), 2},
		share{listOf("Forbidden:", append(named(a.Forbidden), a.ForbiddenByRepository...)), 8},
		share{listOf("Protected; you may read these, but changing one needs an `edit` approval:", a.Protected), 8},
		share{listOf("Revoked:", named(a.Revoked)), 4},
		share{listOf("Already carried out, newest first; do not repeat one that succeeded:", carriedOutLines(a.CarriedOut)), 4},
		share{listOf("Held, and waiting for the user:", text.Map(a.Waiting, state.HeldStep.String)), 2},
	)
}
