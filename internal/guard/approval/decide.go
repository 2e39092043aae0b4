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

func (v Verdict) String() string {
	return [...]string{Pass: "passes", Hold: "is held", Forbid: "is forbidden"}[v]
}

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

// Decide holds all the rules of the guard. The first that matches wins, and rule describes it for the debug log.
func Decide(in Input, step Step) (verdict Verdict, rule string) {
	revoked := in.revokedAt(step)
	switch {
	case step.Action == protocol.Impersonate:
		return Forbid, "only the user may run this command"
	case slices.ContainsFunc(in.Forbid, func(ban protocol.Step) bool { return step.matches(ban, forbids) }):
		return Forbid, "the forbid setting covers it"
	case in.Mode == config.GuardOff && step.Action != protocol.Edit:
		return Pass, "the guard is off"
	case in.UnreadBan(step) != "":
		return Hold, "the user forbade it in a message that the agent has not received yet"
	case revoked == 0 && slices.ContainsFunc(in.Allow, func(grant protocol.Step) bool { return step.matches(grant, Covers) }):
		return Pass, "the allow setting covers it"
	case in.JournalUnreliable:
		return Hold, "the journal cannot be read or written, so approvals are unknown"
	case revoked == 0 && !in.Expired && step.Action != protocol.Edit:
		return Pass, "the context has not been reset"
	case step.Action != protocol.Edit && in.Words().Ban(step) != "":
		return Hold, "the user forbade it in a message"
	case slices.ContainsFunc(in.Ledger.Grants, func(g state.Grant) bool { return g.Number > max(revoked, in.CountAtReset) && in.grantApplies(g, step) }):
		return Pass, "the user has approved or asked for it since the last reset"
	case revoked > 0:
		return Hold, "the user revoked its approval"
	case step.Action == protocol.Edit:
		return Hold, "the path is protected"
	case in.Mode == config.GuardStrict:
		return Hold, "the guard is strict, and there is no explicit approval since the last reset"
	case !step.Everyday:
		return Hold, "it is hard to undo, and the user has not asked for it since the last reset"
	case in.PersonPresent && in.Words().objective.InFreshTurn():
		return Pass, "it is an everyday step, in a turn that the user began after the last reset"
	case step.Action == protocol.Commit && in.Words().WantCommits():
		return Pass, "the objective asks for commits"
	case in.PersonPresent:
		return Hold, "the context was reset, and no new message of the user's began this turn"
	}
	return Hold, "the context was reset, nobody is there to ask, and no message since then asks for it"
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
