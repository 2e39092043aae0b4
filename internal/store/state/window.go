package state

import "reanchor/protocol"

// Windows is what is known about the size at which the launch's agent compacts.
type Windows struct {
	// Set has the sizes from its settings, by a part of the model's name.
	Set map[string]int64 `json:",omitempty"`
	// Observed is the size at which it last compacted by itself.
	Observed int64 `json:",omitempty"`
	// Max is the latest that it can compact with its model, if that differs from what the model's name tells.
	Max int64 `json:",omitempty"`
}

func (w *Windows) apply(e *protocol.Event) {
	switch {
	case e.Kind == protocol.Launched:
		*w = Windows{}
	case e.Kind != protocol.WindowFound || e.Subagent != "":
	case e.Reason == protocol.Compaction:
		w.Observed = e.Count
	case e.Reason == protocol.Capped:
		w.Max = e.Count
	case e.Reason == protocol.Cleared:
		delete(w.Set, e.Name)
		w.Observed = 0 // It came from the earlier setting.
	case w.Set == nil:
		w.Set = map[string]int64{e.Name: e.Count}
	default:
		w.Set[e.Name] = e.Count
	}
}
