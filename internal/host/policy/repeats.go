package policy

import (
	"fmt"
	"slices"

	"reanchor/internal/text"
)

const (
	// A loop is loopRepeats calls in a row that bring nothing new, with loopRounds of them for each different call.
	// The second condition spares an agent that reads many files again after a reset.
	loopRepeats = 20
	loopRounds  = 5
	// notableRepeats is when the worktree begins to be watched for a change.
	notableRepeats = 2
)

// returnedCall is a call with its result. Two subagents that read the same file do not repeat each other.
type returnedCall struct{ subagent, digest string }

// repeats counts the calls in a row whose result the agent has had before.
type repeats struct {
	known map[returnedCall]bool
	count int
	// cycle has the different calls among them, and first is the command or the tool of the earliest.
	cycle []returnedCall
	first string
}

func (r *repeats) add(call returnedCall, name string) {
	if !r.known[call] || call.digest == "" {
		*r = repeats{known: withRoom(r.known)}
		r.known[call] = true
		return
	}
	if r.count == 0 {
		r.first = name
	}
	r.count++
	if !slices.Contains(r.cycle, call) {
		r.cycle = append(r.cycle, call)
	}
}

// subagents lists those whose calls are repeated. The main conversation is "".
func (r *repeats) subagents() []string {
	return text.Map(r.cycle, func(call returnedCall) string { return call.subagent })
}

// describe returns "" if the calls are no loop.
func (r *repeats) describe() string {
	switch {
	case r.count < max(loopRepeats, loopRounds*len(r.cycle)):
		return ""
	case len(r.cycle) == 1:
		return fmt.Sprintf("`%s` gave the same result %d times with no change on disk", excerpt(r.first), r.count+1)
	}
	const cycle = "`%s` and %s gave the same results %d times with no change on disk"
	return fmt.Sprintf(cycle, excerpt(r.first), text.Count(len(r.cycle)-1, "other call"), r.count/len(r.cycle)+1)
}
