package approval

import (
	"slices"
	"sync"

	"reanchor/internal/store/state"
	"reanchor/internal/text/english"
	"reanchor/protocol"
)

// Words are the person's words in a run. Each message is parsed once.
type Words struct {
	objective *state.Objective
	messages  []message // newest first
}

type message struct {
	state.Message
	requests func() []english.Request
	digest   func() string
}

func WordsOf(s *state.State) Words {
	w := Words{objective: &s.Objective}
	for _, said := range slices.Backward(s.Said()) {
		w.messages = append(w.messages, message{
			said,
			sync.OnceValue(func() []english.Request { return english.Read(said.Text) }),
			sync.OnceValue(func() string { return state.MessageDigest(said.Text) }),
		})
	}
	return w
}

// Ban returns the clause in which the person has forbidden a step, unless they have since asked for it or approved it.
func (w Words) Ban(step Step) string {
	var later []english.Request
	for _, m := range w.messages {
		approvesSince := func(a state.Approval) bool { return a.After >= m.Number && step.matches(a.Step, Covers) }
		if slices.ContainsFunc(w.objective.Approved, approvesSince) {
			break
		}
		for _, ban := range m.requests() {
			// "Rebase it" lifts "don't commit" only for the rebase.
			lifts := func(r english.Request) bool {
				return r.Lifts(ban) && (r.Kind != english.Commit || r.Thing == "" || step.mentions(r.Thing))
			}
			if ban.Banned && bans(ban, step) && !slices.ContainsFunc(later, lifts) {
				return ban.Text
			}
		}
		later = append(later, m.requests()...)
	}
	return ""
}

// withDigest returns the requests of the message that gave a grant. found is false if that was withdrawn or rewound.
func (w Words) withDigest(digest string) (requests []english.Request, found bool) {
	if digest == "" { // No message gave it.
		return nil, true
	}
	i := slices.IndexFunc(w.messages, func(m message) bool { return m.digest() == digest })
	if i < 0 {
		return nil, false
	}
	return w.messages[i].requests(), true
}

// WantCommits reports whether the objective asks for commits: in a goal, a pin or the request in progress, or
// anywhere in words such as "commit as you go".
func (w Words) WantCommits() bool {
	continued := false // by a later bare "continue"
	for _, m := range w.messages {
		inProgress := !m.Done || continued
		asks := func(r english.Request) bool {
			commits := r.Kind.Includes(english.Commit) && r.Kind != english.MergePR
			return commits && !r.Banned && (inProgress || r.Standing)
		}
		if slices.ContainsFunc(m.requests(), asks) {
			return w.Ban(Step{Step: protocol.Step{Action: protocol.Commit, Everyday: true}}) == ""
		}
		continued = inProgress && english.BareContinue(m.Text)
	}
	return false
}
