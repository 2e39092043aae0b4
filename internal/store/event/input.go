package event

import "reanchor/protocol"

// SentMessage has the agent's message that the person replies to, if there is one.
func SentMessage(id, message, repliesTo string) Event {
	return Event{Kind: protocol.Sent, ID: id, Text: message, Name: repliesTo}
}

func SentPin(id, rule string) Event {
	return Event{Kind: protocol.Sent, ID: id, Text: rule, Reason: protocol.Pinned}
}

// SentApproval has the agent's question, if the approval answers that.
func SentApproval(id string, step protocol.Step, answers string) Event {
	return Event{Kind: protocol.Sent, ID: id, Steps: []protocol.Step{step}, Name: answers}
}

// WithInput ties an Approved event to the input that gives the approval.
func WithInput(id string, approved Event) Event {
	approved.Parent = id
	return approved
}

func Received(id string) Event { return Event{Kind: protocol.Received, ID: id} }

// InputRevoked removes an approval that the agent has not received.
func InputRevoked(id string) Event {
	return Event{Kind: protocol.Received, ID: id, Reason: protocol.Cleared}
}
