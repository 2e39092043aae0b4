package recovery

import (
	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// resultsTrimmed tells the agent, once in a turn, that it no longer has older tool results. That is no reset: the
// person's words are all still there.
func resultsTrimmed(c call) []protocol.Event {
	if c.Subagent != "" || c.own().Trimmed {
		return nil
	}
	return event.List(event.Of(protocol.Trimmed), event.PostedUntilReset(
		"Older tool results in this conversation were cut short or removed to save room, and more will be. The user's messages are whole. "+
			"Do not rely on your memory of those results: read a file again before you edit it, and look up earlier output with: "+
			recallCommand(c)+" WORD..."))
}
