package state

import (
	"cmp"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const maxDialogText = 2000

// Dialog is the latest dialog on the agent's screen, for as long as nobody has answered it and the agent has not gone on
// without an answer. Its Time is zero if there is none.
type Dialog struct {
	Name, Text, Subagent string    `json:",omitempty"`
	Time                 time.Time `json:",omitzero"` // when it was opened, or declined
	Declined             bool      `json:",omitempty"`
	// IsOpen is set while it is on the screen.
	IsOpen bool `json:",omitempty"`
}

func (d *Dialog) apply(e *protocol.Event) {
	switch e.Kind {
	case protocol.DialogOpened:
		*d = Dialog{Name: e.Name, Text: text.Short(e.Text, maxDialogText), Subagent: e.Subagent, Time: e.Time, IsOpen: true}
	case protocol.Intervened:
		if e.Reason == protocol.Dialog && e.Name == protocol.Decline {
			*d = Dialog{Name: d.Name, Text: cmp.Or(d.Text, e.Text), Time: e.Time, Declined: true}
		}
	case protocol.AgentExited, protocol.Launched:
		d.IsOpen = false
	case protocol.Prompted, protocol.Answered, protocol.Planned:
		if d.IsOpen && e.Subagent == d.Subagent || !d.IsOpen && !event.ByMachine(*e) {
			*d = Dialog{}
		}
	case protocol.Received:
		if !d.IsOpen {
			*d = Dialog{}
		}
	case protocol.CommandEnded, protocol.FileEdited, protocol.FileRead:
		// Declining a dialog also ends the command that it was about.
		didNotRun := e.Reason == protocol.Refused || e.Reason == protocol.Interrupted
		if e.Subagent == d.Subagent && (d.IsOpen || !didNotRun) {
			*d = Dialog{}
		}
	case protocol.TurnEnded, protocol.TurnInterrupted:
		if d.IsOpen && e.Subagent == d.Subagent {
			*d = Dialog{}
		}
	}
}
