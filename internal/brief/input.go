package brief

import (
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// MaxInput is the most bytes of a message from the person. With its heading it fits in Budget.
const MaxInput = 8000

// InputText returns what the agent is told of an input. The person's words have no fence, because fenced text is data.
func InputText(in state.Input) string {
	switch {
	case in.IsPin:
		return agent.OwnPrefix + " The user has sent you this rule, which holds for the rest of the run:\n" + in.Text + "\n"
	case in.IsMessage():
		return agent.OwnPrefix + " The user has sent you this message. Act on it as on a prompt of theirs:\n" + in.Text + "\n"
	}
	steps := redact.Line(strings.Join(text.Map(in.Steps, protocol.Step.String), "` and `"))
	return agent.OwnPrefix + " The user has approved `" + steps + "` from a terminal, until the next reset. " +
		"If you were waiting for that, do it now.\n"
}
