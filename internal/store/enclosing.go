package store

import (
	"slices"

	"reanchor/internal/sys/procs"
)

// Enclosing finds the live run that this process works for by its ancestors, since a session with
// no host marks no environment, and may have another run's. Own is false where an agent that is no
// part of the run stands in between.
func Enclosing(signatures ...procs.ProcessSignature) (entry Entry, own, found bool) {
	stateDir, err := DefaultStateDir()
	if err != nil {
		return Entry{}, false, false
	}
	// Of the sessions that share an editor's process, the one that runs a command was heard last.
	live := stateDir.LiveRuns()
	slices.SortFunc(live, func(a, b Entry) int { return b.Updated.Compare(a.Updated) })
	own = true
	for id, isAgent := range procs.Ancestors(signatures...) {
		if i := slices.IndexFunc(live, func(e Entry) bool { return id == e.HookProcess || id == e.AgentProcess || id == e.Host }); i >= 0 {
			return live[i], own, true
		}
		own = own && !isAgent
	}
	return Entry{}, false, false
}
