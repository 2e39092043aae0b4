package state

import (
	"slices"
	"strings"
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
	// Number is its place among the person's messages. Only the whole State has it.
	Number int `json:"number,omitempty"`
	// IsOutOfContext is set once the agent may no longer have the message that it replies to.
	IsOutOfContext bool `json:"out_of_context,omitempty"`
}

// StartsTurn is false for a pin, which alone must not move an agent past its question or its blocker.
func (in Input) StartsTurn() bool { return !in.IsPin }

// IsReply reports whether it is a message that can answer a question.
func (in Input) IsReply() bool { return in.IsMessage() && !in.IsPin }

func (in Input) IsMessage() bool { return in.Text != "" }

func (c *Current) HasUnreadReply() bool { return slices.ContainsFunc(c.Unread, Input.IsReply) }

func (c *Current) IsUnread(id string) bool {
	return slices.ContainsFunc(c.Unread, func(in Input) bool { return in.ID == id })
}

// applyToUnread must run after the ledger has seen e.
func (c *Current) applyToUnread(e *protocol.Event) {
	switch e.Kind {
	case protocol.Sent:
		c.Unread = append(c.Unread, Input{ID: e.ID, Time: e.Time, Text: e.Text, IsPin: e.Reason == protocol.Pinned, RepliesTo: e.Name, Steps: e.Steps})
	case protocol.Received:
		removeFirst(&c.Unread, func(in Input) bool { return in.ID == e.ID })
	case protocol.Reset, protocol.Launched:
		for i := range c.Unread {
			keepsConversation := e.Kind == protocol.Launched || e.Reason == protocol.Restart || e.Reason == protocol.Resume
			c.Unread[i].IsOutOfContext = c.Unread[i].IsOutOfContext || !keepsConversation
		}
		// An approval that was used before its delivery has now expired, and must not be announced.
		c.Unread = slices.DeleteFunc(c.Unread, func(in Input) bool {
			return !in.IsMessage() && !slices.ContainsFunc(c.Ledger.Grants, func(g Grant) bool { return g.Input == in.ID })
		})
	}
}

// LaunchPrompt keeps the place of a prompt that was given at the launch. The agent reports it only once it has started,
// and the person may have sent an input by then.
type LaunchPrompt struct {
	IsPending bool `json:",omitempty"` // the launch has reported no prompt yet
	Number    int  `json:",omitempty"` // reserved by the first input that was sent meanwhile
}

// placeLaunchPrompt must run after the objective has seen e.
func (s *State) placeLaunchPrompt(e protocol.Event) {
	if e.Subagent != "" {
		return
	}
	reserved, messages := s.LaunchPrompt.Number, s.Objective.Messages
	s.LaunchPrompt = LaunchPrompt{}
	if reserved == 0 || len(messages) == 0 || !s.Objective.FromPerson(e) {
		return
	}
	words, last := strings.TrimSpace(e.Text), &messages[len(messages)-1]
	isArgument := slices.ContainsFunc(s.Latest.Command, func(arg string) bool { return sameWords(arg, words) || strings.HasSuffix(arg, "="+words) })
	keepsOrder := len(messages) == 1 || messages[len(messages)-2].Number < reserved
	if last.Text == e.Text && keepsOrder && (s.Headless || isArgument) {
		last.Number, last.ReadNumber = reserved, last.Number
	}
}

// OvertookPrompt reports whether an unread input was sent after the latest prompt was given, but recorded before it.
func (s *State) OvertookPrompt(id string) bool {
	messages := s.Objective.Messages
	if len(messages) == 0 {
		return false
	}
	last := messages[len(messages)-1]
	isLaunchPrompt := !last.IsSent && last.ReadNumber != 0
	return isLaunchPrompt && slices.ContainsFunc(s.Unread, func(in Input) bool { return in.ID == id && in.Number > last.Number })
}

// applySent must run after Current has seen e. The message is numbered now, so that what the person types later outranks it.
func (s *State) applySent(e *protocol.Event) {
	if s.LaunchPrompt.IsPending && s.LaunchPrompt.Number == 0 {
		s.Objective.Count++
		s.LaunchPrompt.Number = s.Objective.Count
	}
	s.Objective.Count++
	s.Unread[len(s.Unread)-1].Number = s.Objective.Count
	if e.Reason == protocol.Pinned {
		s.Pins = appendUnique(s.Pins, e.Text)
	} else if e.Name != "" {
		s.Objective.Question, s.Objective.AgentSaid = "", ""
	}
}

// applyReceived must run before Current has seen e, which removes the input.
func (s *State) applyReceived(e *protocol.Event) {
	i := slices.IndexFunc(s.Unread, func(in Input) bool { return in.ID == e.ID })
	if i < 0 || !s.Unread[i].IsMessage() {
		return
	}
	s.switchSession(e.Session)
	o, message := &s.Objective, s.Unread[i].message()
	o.Count = max(o.Count, message.Number) + 1 // After /clear, the count may be behind.
	message.Time, message.ReadNumber = e.Time, o.Count
	at := len(o.Messages)
	for at > 0 && o.Messages[at-1].Number > message.Number {
		at--
	}
	o.insert(at, message)
}

func (in Input) message() Message {
	message := Message{Kind: protocol.Prompted, Text: in.Text, Time: in.Time, Number: in.Number, Confirmed: true, IsPin: in.IsPin, IsSent: true}
	message.setAgentMessage(in.RepliesTo)
	return message
}

func (s *State) unreadMessages() (messages []Message) {
	for _, in := range s.Unread {
		if in.IsMessage() {
			messages = append(messages, in.message())
		}
	}
	return messages
}

// applyToSentGrants follows each grant that came with an input, until the agent has used it or acted since hearing of it.
func (l *Ledger) applyToSentGrants(e *protocol.Event) {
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
