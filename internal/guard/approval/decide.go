package approval

import (
	"slices"
	"strings"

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

// Covers says whether a grant reaches a step. Without a target it reaches every step of its action.
// With one, it reaches neither another repository, nor a target that is known only at run time,
// nor a forced or deleting push unless it says so.
func Covers(grant, step protocol.Step) bool {
	if grant.Action != step.Action || grant.Target == "" {
		return grant.Action == step.Action
	}
	want, wantMarks := splitTarget(grant.Target)
	got, gotMarks := splitTarget(step.Target)
	return (grant.Repo == "" || grant.Repo == step.Repo) && matchesTarget(want, got, false) &&
		!slices.ContainsFunc(gotMarks, func(mark string) bool { return !slices.Contains(wantMarks, mark) })
}

// forbids says whether a ban reaches a step. Where Covers is in doubt it says no; bars says yes.
func forbids(ban, step protocol.Step) bool {
	want, wantMarks := splitTarget(ban.Target)
	got, gotMarks := splitTarget(step.Target)
	return ban.Action == step.Action && matchesTarget(want, got, true) &&
		!slices.ContainsFunc(wantMarks, func(mark string) bool { return !slices.Contains(gotMarks, mark) })
}

// splitTarget parts a target's words from its marks, such as "(force)".
func splitTarget(target string) (words, marks []string) {
	for word := range strings.FieldsSeq(target) {
		switch word {
		case "(force)", "--force":
			marks = append(marks, "force")
		case "(delete)", "--delete":
			marks = append(marks, "delete")
		default:
			words = append(words, word)
		}
	}
	return words, marks
}

// matchesTarget matches the leading words of a target, so "origin" stands for every branch there.
func matchesTarget(patterns, words []string, ifUnknown bool) bool {
	for i, pattern := range patterns {
		switch {
		case i < len(words) && pattern == words[i], pattern == "*":
		case i >= len(words) || strings.Contains(words[i], "?") || words[i] == "--all" || words[i] == "--mirror":
			if !ifUnknown {
				return false
			}
		case !glob(pattern, words[i]):
			return false
		}
	}
	return true
}

// glob knows only "*", which crosses slashes as it does in git's own patterns for refs.
func glob(pattern, s string) bool {
	pieces := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(s, pieces[0])
	if len(pieces) == 1 {
		return pattern == s
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, piece)
		}
	}
	return ok && strings.HasSuffix(rest, pieces[len(pieces)-1])
}
