package brief

import (
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// MaxInput is the most bytes of a message from the person. With its heading it fits in Budget.
const MaxInput = 8000

// maxRepliedTo leaves room for a message that is short enough to be a reply.
const maxRepliedTo = 3000

// InputText returns what the agent is told of an input. The person's words have no fence, because fenced text is data.
// isOlder is set if it comes with a prompt that they typed after it.
func InputText(in state.Input, isOlder bool) string {
	head := agent.OwnPrefix + " "
	if isOlder {
		head += "The user's latest prompt is newer than this, and takes priority. "
	}
	switch {
	case in.IsPin:
		return head + "The user has sent you this rule, which applies for the rest of the run:\n" + in.Text + "\n"
	case in.IsMessage():
		told := head + "The user has sent you this message. Treat it like any prompt from them:\n" + in.Text + "\n"
		if in.IsOutOfContext && english.IsReply(in.Text, in.RepliesTo) {
			told += Quote("It replies to this, which you wrote earlier:", text.Ends(in.RepliesTo, maxRepliedTo))
		}
		return told
	}
	steps := redact.Line(strings.Join(text.Map(in.Steps, protocol.Step.String), "` and `"))
	return head + "The user has approved `" + steps + "` from a terminal, until the next reset. If you were waiting for that, continue.\n"
}
