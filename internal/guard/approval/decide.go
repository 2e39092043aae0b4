package approval

import (
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/text/english"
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

// Step is a step with the details that the journal does not keep.
type Step struct {
	protocol.Step
	FormerTarget string   // as in classify.Finding
	Command      string   // the Words of that Finding
	Dir          string   // the Dir of that Finding
	Files        []string // the protected files that an edit would change
}

// matches applies match to the step under each of its targets.
func (s Step) matches(scope protocol.Step, match func(scope, step protocol.Step) bool) bool {
	if len(s.Files) > 0 {
		isLeftOut := func(file string) bool { return !CoversFile(scope, file) }
		return Covers(scope, s.Step) || !slices.ContainsFunc(s.Files, isLeftOut)
	}
	former := s.Step
	former.Target = s.FormerTarget
	return match(scope, s.Step) || s.FormerTarget != "" && match(scope, former)
}

// Input is all that a verdict depends on.
type Input struct {
	Mode              string
	Allow, Forbid     []protocol.Step
	JournalUnreliable bool
	// Expired is set when the context has been reset; CountAtReset is the ledger's count at the time.
	Expired      bool
	CountAtReset int
	Ledger       state.Ledger
	// PersonPresent is set if someone attends the run, and the step does not come from a subagent that was itself reset.
	PersonPresent bool
	// HasUnread is set if the person has sent an input that the agent has not received.
	HasUnread bool
	// Words is slow to load, so it is called only when the person's words matter.
	Words func() Words
}

// WithUnknownBans is for settings whose `forbid` cannot be read. Only the person's explicit approval then lets a step
// pass, and a yes to one everyday step covers no other.
func (in Input) WithUnknownBans() Input {
	in.Mode, in.Expired, in.Allow = config.GuardStrict, true, nil
	in.Ledger.Grants = slices.Clone(in.Ledger.Grants)
	for i := range in.Ledger.Grants {
		in.Ledger.Grants[i].Everyday = false
	}
	return in
}

// Decide holds all the rules of the guard. The first that matches wins.
func Decide(in Input, step Step) Verdict {
	revoked := in.revokedAt(step)
	switch {
	case step.Action == protocol.Impersonate, slices.ContainsFunc(in.Forbid, func(ban protocol.Step) bool { return step.matches(ban, forbids) }):
		return Forbid
	case in.Mode == config.GuardOff && step.Action != protocol.Edit:
		return Pass
	case in.UnreadBan(step) != "":
		return Hold
	case revoked == 0 && slices.ContainsFunc(in.Allow, func(grant protocol.Step) bool { return step.matches(grant, Covers) }):
		return Pass
	case in.JournalUnreliable:
		return Hold
	case revoked == 0 && !in.Expired && step.Action != protocol.Edit:
		return Pass
	case step.Action != protocol.Edit && in.Words().Ban(step) != "":
		return Hold
	case slices.ContainsFunc(in.Ledger.Grants, func(g state.Grant) bool { return g.Number > max(revoked, in.CountAtReset) && in.grantApplies(g, step) }):
		return Pass
	case revoked > 0, in.Mode == config.GuardStrict, !step.Everyday:
		return Hold
	case in.PersonPresent && in.Words().objective.InFreshTurn():
		return Pass
	case step.Action == protocol.Commit && in.Words().WantCommits():
		return Pass
	}
	return Hold
}

// revokedAt returns the number of the step's last revocation, or 0.
func (in Input) revokedAt(step Step) (number int) {
	for _, revocation := range in.Ledger.Revocations {
		if step.matches(revocation.Step, forbids) {
			number = revocation.Number
		}
	}
	return number
}

func (in Input) grantApplies(g state.Grant, step Step) bool {
	if g.How == protocol.Requested && in.Mode == config.GuardStrict {
		return false
	}
	requests, stillCounts := in.Words().withDigest(g.MessageDigest)
	switch {
	case !stillCounts:
		return false
	case g.IsOutline:
		return slices.ContainsFunc(requests, func(r english.Request) bool { return asksFor(r, step) })
	case g.How == protocol.Requested, in.revokedAt(step) > 0: // Only a yes covers other steps, and never a revoked one.
		return step.matches(g.Step, Covers)
	}
	return step.matches(g.Step, CoversWithEveryday)
}

// UnreadBan is like Words.Ban, for the messages that the agent has not received, and so could not obey.
func (in Input) UnreadBan(step Step) string {
	if !in.HasUnread {
		return ""
	}
	w := in.Words()
	w.messages = slices.DeleteFunc(slices.Clone(w.messages), func(m message) bool { return !m.IsUnread() })
	return w.Ban(step)
}
