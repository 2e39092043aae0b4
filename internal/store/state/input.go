package state

import (
	"slices"
	"time"

	"reanchor/protocol"
)

// Input is a message or an approval that the person has sent from another terminal.
type Input struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Text is empty for an approval, which has Steps.
	Text      string          `json:"text,omitempty"`
	IsPin     bool            `json:"pin,omitempty"`
	RepliesTo string          `json:"replies_to,omitempty"`
	Steps     []protocol.Step `json:"approves,omitempty"`
}

func (in Input) IsMessage() bool { return in.Text != "" }

// HasUnreadReply reports whether a message waits that is more than a pin.
func (c *Current) HasUnreadReply() bool {
	return slices.ContainsFunc(c.Unread, func(in Input) bool { return in.IsMessage() && !in.IsPin })
}

func (c *Current) IsUnread(id string) bool {
	return slices.ContainsFunc(c.Unread, func(in Input) bool { return in.ID == id })
}

// applyToUnread must run after the ledger has seen e.
func (c *Current) applyToUnread(e protocol.Event) {
	switch e.Kind {
	case protocol.Sent:
		c.Unread = append(c.Unread, Input{e.ID, e.Time, e.Text, e.Reason == protocol.Pinned, e.Name, e.Steps})
	case protocol.Received:
		removeFirst(&c.Unread, func(in Input) bool { return in.ID == e.ID })
	case protocol.Reset, protocol.Launched:
		// An approval that was used before its delivery has now expired, and must not be announced.
		c.Unread = slices.DeleteFunc(c.Unread, func(in Input) bool {
			return !in.IsMessage() && !slices.ContainsFunc(c.Ledger.Grants, func(g Grant) bool { return g.Input == in.ID })
		})
	}
}

// applyInput must run before Current has seen e, which removes a received input.
func (s *State) applyInput(e protocol.Event) {
	switch e.Kind {
	case protocol.Sent:
		if e.Reason == protocol.Pinned {
			s.Pins = appendUnique(s.Pins, e.Text)
		} else if e.Name != "" {
			s.Objective.Question, s.Objective.AgentSaid = "", ""
		}
	case protocol.Received:
		if i := slices.IndexFunc(s.Unread, func(in Input) bool { return in.ID == e.ID }); i >= 0 && e.Reason == "" {
			s.switchSession(e.Session)
			s.Objective.receive(s.Unread[i], e.Time)
		}
	}
}

// receive numbers an input when the agent gets it, so that it makes that turn fresh.
func (o *Objective) receive(in Input, at time.Time) {
	o.addApprovals(in.Steps)
	if in.IsMessage() {
		o.Count++
		o.insert(len(o.Messages), in.message(o.Count, at))
	}
}

func (in Input) message(number int, at time.Time) Message {
	message := Message{Kind: protocol.Prompted, Text: in.Text, Time: at, Number: number, Confirmed: true, IsPin: in.IsPin, IsSent: true}
	message.setAgentMessage(in.RepliesTo)
	return message
}

// UnreadMessages returns the messages that the agent has not received, numbered after all that it has.
func (s *State) UnreadMessages() (messages []Message) {
	for i, in := range s.Unread {
		if in.IsMessage() {
			messages = append(messages, in.message(s.Objective.Count+i+1, in.Time))
		}
	}
	return messages
}

// applyToSentGrants follows each grant that came with an input, until the agent has used it or acted since hearing of it.
func (l *Ledger) applyToSentGrants(e protocol.Event) {
	isNextStep := e.Subagent == "" && (e.Kind == protocol.CommandStarted || e.Kind == protocol.CallStarted || e.Kind == protocol.TurnEnded)
	for i := range l.Grants {
		g := &l.Grants[i]
		isUsed := e.Kind == protocol.CommandStarted && slices.ContainsFunc(e.Steps, func(step protocol.Step) bool { return step.Action == g.Action })
		switch {
		case g.Input == "":
		case e.Kind == protocol.Received && e.ID == g.Input && e.Reason == "":
			g.IsReceived = true
		case e.Kind == protocol.Received && e.ID == g.Input, isUsed, isNextStep && g.IsReceived:
			g.Input = ""
		}
	}
}

// expireGrants keeps those that the agent has not received. After a restart it also keeps those that the agent has not
// acted on since, because the process may have died before the model read them.
func (l *Ledger) expireGrants(isRestart bool) {
	l.Grants = slices.DeleteFunc(l.Grants, func(g Grant) bool { return g.Input == "" || g.IsReceived && !isRestart })
}

// countOfExpired returns the highest number that is below those of the grants that have outlasted a reset.
func (l *Ledger) countOfExpired() int {
	if len(l.Grants) > 0 {
		return l.Grants[0].Number - 1
	}
	return l.Count
}

// HasSentGrants reports whether any grant would outlast a new launch.
func (l *Ledger) HasSentGrants() bool {
	return slices.ContainsFunc(l.Grants, func(g Grant) bool { return g.Input != "" })
}
