package approval

import (
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// Verdict is the guard's decision on a step. A greater one is stricter.
type Verdict int

// The verdicts. There is no "allow": a step that passes is left to the agent's own permissions.
const (
	Pass Verdict = iota
	Hold
	Forbid
)

// Input is all that a verdict depends on.
type Input struct {
	Mode              string
	Allow, Forbid     []protocol.Step
	JournalUnreliable bool
	// Expired is set when the context has been reset; CountAtReset is the ledger's count at the time.
	Expired      bool
	CountAtReset int
	Ledger       state.Ledger
	// HasMessage reports whether a message still counts: it was not withdrawn, rewound or written by a machine.
	HasMessage func(digest string) bool
	// WantsCommits reports whether the objective in progress asks for commits.
	WantsCommits func() bool
}

// Decide holds all the rules of the guard. The first that matches wins.
func Decide(in Input, step protocol.Step) Verdict {
	revoked := in.revokedAt(step)
	switch {
	case slices.ContainsFunc(in.Forbid, func(ban protocol.Step) bool { return forbids(ban, step) }):
		return Forbid
	case in.Mode == config.GuardOff:
		return Pass
	case revoked == 0 && slices.ContainsFunc(in.Allow, func(grant protocol.Step) bool { return Covers(grant, step) }):
		return Pass
	case in.JournalUnreliable:
		return Hold
	case revoked == 0 && !in.Expired:
		return Pass
	case slices.ContainsFunc(in.Ledger.Grants, func(g state.Grant) bool { return g.Number > max(revoked, in.CountAtReset) && in.grantApplies(g, step) }):
		return Pass
	case revoked == 0 && step.Action == protocol.Commit && in.Mode != config.GuardStrict && in.WantsCommits():
		return Pass
	}
	return Hold
}

// revokedAt returns the number of the step's last revocation, or 0.
func (in Input) revokedAt(step protocol.Step) (number int) {
	for _, revocation := range in.Ledger.Revocations {
		if forbids(revocation.Step, step) {
			number = revocation.Number
		}
	}
	return number
}

func (in Input) grantApplies(g state.Grant, step protocol.Step) bool {
	if g.How == protocol.Requested && in.Mode == config.GuardStrict {
		return false
	}
	return Covers(g.Step, step) && (g.MessageDigest == "" || in.HasMessage(g.MessageDigest))
}

// Covers reports whether a grant applies to a step. A grant without a target covers every step of its action. One
// with a target never covers another repository or a target known only at run time, and covers a forced or
// deleting push only if it says so.
func Covers(grant, step protocol.Step) bool {
	if grant.Action != step.Action || grant.Target == "" {
		return grant.Action == step.Action
	}
	if grant.Repo != "" && grant.Repo != step.Repo {
		return false
	}
	want, wantMarks := splitTarget(grant.Target)
	got, gotMarks := splitTarget(step.Target)
	return matchesTarget(want, got, false) && isSubset(gotMarks, wantMarks)
}

// forbids reports whether a ban applies to a step. Unlike Covers, it returns true for an unknown target.
func forbids(ban, step protocol.Step) bool {
	want, wantMarks := splitTarget(ban.Target)
	got, gotMarks := splitTarget(step.Target)
	return ban.Action == step.Action && matchesTarget(want, got, true) && isSubset(wantMarks, gotMarks)
}

func isSubset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(s string) bool { return !slices.Contains(whole, s) })
}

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

// glob supports only "*", which matches slashes as in git's ref patterns.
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
