package state

import (
	"slices"

	"reanchor/protocol"
)

// Transcript is where an agent keeps one conversation of the run.
type Transcript struct {
	Agent    string
	Path     string
	Session  string
	Subagent string `json:",omitempty"`
}

func (s *State) applyToTranscripts(e *protocol.Event) {
	if e.Path == "" || e.Kind != protocol.SessionStarted && e.Kind != protocol.TranscriptRead && e.Kind != protocol.HistoryFound {
		return
	}
	if found := (Transcript{s.Agent, e.Path, e.Session, e.Subagent}); !slices.Contains(s.Transcripts, found) {
		s.Transcripts = append(s.Transcripts, found)
	}
}

// TranscriptOf returns the path that was last named for a session's main conversation, or "".
func (s *State) TranscriptOf(session string) string {
	for _, t := range slices.Backward(s.Transcripts) {
		if t.Session == session && t.Subagent == "" {
			return t.Path
		}
	}
	return ""
}
