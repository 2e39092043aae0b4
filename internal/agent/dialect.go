package agent

import "reanchor/protocol"

// Dialect is the part of an Adapter that answering hooks takes. An agent that reanchor launches
// through a profile, or not at all, has only this.
type Dialect interface {
	Name() string
	Inspect(args []string) Invocation
	Decode(payload []byte) (Hook, error)
	Encode(hook Hook, answer Answer) []byte
	ParseTranscriptLine(line []byte) []protocol.Event
	ContextUsage(transcript string) Usage
}
