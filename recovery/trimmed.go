package recovery

import (
	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// resultsTrimmed has the agent told, once in a context, that it no longer has older tool results. That is no reset: the
// person's words are all still there.
func resultsTrimmed(c call) []protocol.Event {
	switch {
	case c.Subagent != "" || c.own().Trimmed:
		return nil
	case c.Request != nil || c.DeferBrief: // A message would be added to a tool result, and later be cut with it.
		return event.List(event.Of(protocol.Trimmed))
	}
	return event.List(event.Of(protocol.Trimmed), event.PostedUntilReset(trimmedText(c)))
}

// withTrimmedText adds to the text that goes into each request.
func withTrimmedText(c call, repeated string) string {
	if !c.own().Trimmed {
		return repeated
	}
	return repeated + "\n" + agent.OwnPrefix + " " + trimmedText(c) + "\n"
}

func trimmedText(c call) string {
	return "Older tool results in this conversation were cut short or removed to save room, and more will be. The user's messages are intact. " +
		"Do not rely on your memory of those results: read a file again before you edit it, and look up earlier output with: " +
		recallCommand(c) + " WORD..."
}
