package recovery

import (
	"fmt"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// takeNotes moves the inbox into the journal. A subagent's notes are the main conversation's too.
func (c *call) takeNotes() {
	if c.Point == agent.SessionEnd {
		inbox.RemoveEmptyScratch(c.Session)
	}
	if c.plain {
		return // Any inbox in the environment is another run's.
	}
	notes, remove := inbox.Current().Waiting()
	for i := range notes {
		notes[i].Session = c.now.Session // They were written before any session that is starting now.
	}
	c.recordAs("", notes...)
	if c.faults == nil {
		remove()
	}
}

// echoedNotes gives the notes that a command could only print.
func echoedNotes(command state.Command, end protocol.Event) []protocol.Event {
	if !strings.Contains(command.Text, " note ") {
		return nil
	}
	return inbox.Echoed(end.Text)
}

// greet is what a new session starts with: how to take notes, and the handoff if there is one.
func (c *call) greet() string {
	if c.resetReason() != "" || c.own().PendingBrief != "" || c.Subagent != "" || c.now.Supervision.Reviewing {
		return ""
	}
	greeting := fmt.Sprintf(protocol.NotesText(), c.noteCommand())
	if scratch := inbox.Scratch(c.Session); scratch != "" {
		greeting += "Put scratch files in " + scratch + ", not in the repository.\n"
	}
	return greeting + handoff.Greeting(c.ctx, c.subject(c.state()))
}
