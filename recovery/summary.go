package recovery

import (
	"cmp"

	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// knownSummary identifies the summary that a conversation begins with. A request shows its digest
// and the transcript its id, in either order. Two summaries may have the very same words.
type knownSummary struct{ digest, id string }

func summaryOf(own state.Context) knownSummary { return knownSummary{own.Summary, own.SummaryID} }

// see returns the events to record for a Summarized event, with a reset if the summary is a new one.
// An event with neither a digest nor an id means that the transcript gives its messages new ids.
func (k *knownSummary) see(seen protocol.Event) []protocol.Event {
	before := *k
	differs := func(a, b string) bool { return a != "" && b != "" && a != b }
	isNew := false
	switch {
	case seen.Digest == "" && seen.ID == "":
		k.id = ""
	case before == knownSummary{}, differs(seen.Digest, k.digest), differs(seen.ID, k.id):
		*k, isNew = knownSummary{seen.Digest, seen.ID}, true
	default:
		*k = knownSummary{cmp.Or(seen.Digest, k.digest), cmp.Or(seen.ID, k.id)}
	}
	seen.Digest, seen.ID = k.digest, k.id
	switch {
	case isNew:
		return []protocol.Event{seen, {Kind: protocol.Reset, Reason: protocol.Compaction}}
	case *k != before:
		return []protocol.Event{seen}
	}
	return nil
}
