package approval

import (
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// Verdict is what the guard makes of a step. The later ones are the graver.
type Verdict int

// The verdicts. There is no "allow": a step that passes is left to the agent's own permissions.
const (
	Pass Verdict = iota
	Hold
	Forbid
)

// Input is all that a verdict depends on.
type Input struct {
	Mode          string
	Allow, Forbid []protocol.Step
	// JournalUnreliable is set when the journal cannot be relied on.
	JournalUnreliable bool
	// Expired is set when the context has been reset; Since is the ledger's count at the time.
	Expired bool
	Since   int
	Ledger  state.Ledger
	// HasMessage says whether a message is still the person's: not withdrawn, rewound or a machine's.
	HasMessage func(digest string) bool
	// WantsCommits says whether the objective in progress asks for commits.
	WantsCommits func() bool
}

// Decide is the guard's every rule.
func Decide(s Input, step protocol.Step) Verdict {
	revoked := s.revokedAt(step)
	switch {
	case slices.ContainsFunc(s.Forbid, func(ban protocol.Step) bool { return forbids(ban, step) }):
		return Forbid
	case s.Mode == config.GuardOff:
		return Pass
	case revoked == 0 && slices.ContainsFunc(s.Allow, func(grant protocol.Step) bool { return Covers(grant, step) }):
		return Pass
	case s.JournalUnreliable:
		return Hold
	case revoked == 0 && !s.Expired:
		return Pass
	case slices.ContainsFunc(s.Ledger.Grants, func(g state.Grant) bool { return g.Number > max(revoked, s.Since) && s.grantApplies(g, step) }):
		return Pass
	case revoked == 0 && step.Action == protocol.Commit && s.Mode != config.GuardStrict && s.WantsCommits():
		return Pass
	}
	return Hold
}

// revokedAt is the ledger's count when the step was last revoked, or 0.
func (s Input) revokedAt(step protocol.Step) (number int) {
	for _, revocation := range s.Ledger.Revocations {
		if forbids(revocation.Step, step) {
			number = revocation.Number
		}
	}
	return number
}

func (s Input) grantApplies(g state.Grant, step protocol.Step) bool {
	if g.How == protocol.Requested && s.Mode == config.GuardStrict {
		return false
	}
	return Covers(g.Step, step) && (g.MessageDigest == "" || s.HasMessage(g.MessageDigest))
}
