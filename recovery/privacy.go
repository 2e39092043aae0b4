package recovery

import (
	"reanchor/internal/store/state"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// What the journal keeps of a command and of a failure's output.
const (
	maxCommand = 8 << 10
	maxOutput  = 4 << 10
)

// withoutHiddenInput withholds a command that writes a hidden file, since it may hold the contents.
func (c *call) withoutHiddenInput(e protocol.Event, writes []string) protocol.Event {
	e.Text, e.Name = redact.Masked(e.Text, maxCommand), redact.Masked(e.Name, maxCommand)
	if len(writes) == 0 {
		return e
	}
	hidden := c.config().Hider(e.Dir)
	for _, path := range writes {
		if hidden(path) {
			e.Text, e.Name = "# not shown: a command that writes "+path, ""
			break
		}
	}
	return e
}

// result keeps a command's output only if it failed, and only what may be shown.
func (c *call) result(e protocol.Event, command state.Command) protocol.Event {
	if e.Exit == nil || *e.Exit == 0 || command.Meaning == protocol.Probe {
		e.Text = ""
		return e
	}
	e.Text = c.config().Hider(command.Dir).Output(redact.Masked(redact.Plain(e.Text), maxOutput), command.Text)
	return e
}
