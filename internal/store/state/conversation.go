package state

import (
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/protocol"
)

const (
	maxMessages     = 500
	maxMessageBytes = 2 << 20
	maxScheduled    = 32
	maxAgentMessage = 2000 // bytes
	maxLeadMessages = 16
	// FirstMessages is how many messages open a conversation. They tend to set its terms, so they are kept longest.
	FirstMessages = 3
)

// Objective is what the person asked for, in their own words.
type Objective struct {
	Goal      string    `json:"goal,omitempty"`
	Messages  []Message `json:"messages,omitempty"`
	Dropped   int       `json:"dropped,omitempty"`             // messages that only the journal still has
	Question  string    `json:"unanswered_question,omitempty"` // asked by the agent
	Scheduled []string  `json:"scheduled,omitempty"`           // prompts that the agent arranged to send itself
	Cleared   bool      `json:"cleared,omitempty"`             // the conversation began with /clear
	// IsOffer is set if Question only offers more, after work that the agent takes for done. WentOn is set once the agent
	// has worked on without an answer.
	IsOffer bool `json:"question_is_offer,omitempty"`
	WentOn  bool `json:"went_on_after_question,omitempty"`
	// LeadMessages are from the agent that leads this one's team. They are not the person's words.
	LeadMessages []string `json:"lead_messages,omitempty"`
	// AgentSaid is the agent's latest message, until the person replies.
	AgentSaid string    `json:"agent_said,omitempty"`
	ResetAt   time.Time `json:"reset_at,omitzero"`
	// Adopting is set while we read the earlier prompts of a conversation that began without reanchor.
	Adopting bool `json:"adopting,omitempty"`

	// Count numbers the messages and goals, so that their order does not depend on the clock.
	Count      int `json:"count,omitempty"`
	GoalNumber int `json:"goal_number,omitempty"`
	// FreshAfter is the number of the last message that came before the latest reset, or belongs to an earlier turn.
	FreshAfter int `json:"fresh_after,omitempty"`
	// CountAtCompacting is set while a compaction is under way.
	CountAtCompacting *int `json:"count_at_compacting,omitempty"`
	// Approved keeps the explicit approvals through resets, because each also ends an earlier ban in words.
	Approved []Approval `json:"approved,omitempty"`
}

// Approval is an explicit approval, given after the message whose number is After.
type Approval struct {
	protocol.Step
	After int `json:"after"`
}

// Message is something that the person said or approved.
type Message struct {
	Kind     protocol.Kind `json:"kind"` // Prompted, Answered or Planned
	Text     string        `json:"text"`
	Question string        `json:"question,omitempty"`
	Time     time.Time     `json:"time"`
	Done     bool          `json:"done,omitempty"` // the agent has ended its turn on it
	Rule     bool          `json:"rule,omitempty"`
	Number   int           `json:"number,omitempty"` // 0 if it is from before the run
	IsPin    bool          `json:"pin,omitempty"`    // it is also among the run's pins
	IsSent   bool          `json:"sent,omitempty"`   // from another terminal
	// ReadNumber is the Count at which the agent received such a message, or a launch's prompt that one overtook.
	ReadNumber int `json:"read_number,omitempty"`
	// AgentMessage is what the message replies to, if it may make no sense alone.
	AgentMessage string `json:"agent_message,omitempty"`
	// Permission is Dialog or Refused for words typed while allowing or refusing the command in Question.
	Permission protocol.Reason `json:"permission,omitempty"`
	// Confirmed is set once the transcript shows the message. Parent is its position there.
	Confirmed bool   `json:"confirmed,omitempty"`
	Parent    string `json:"parent,omitempty"`
}

func (m Message) IsUnread() bool { return m.IsSent && m.ReadNumber == 0 }

// arrival is the number that decides whether a message is fresh.
func (m Message) arrival() int { return max(m.Number, m.ReadNumber) }

// Requests returns the messages without the pins, and those that only say to go on.
func Requests(messages []Message) []Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m Message) bool {
		return m.IsPin || m.Kind == protocol.Prompted && m.AgentMessage == "" && english.BareContinue(m.Text)
	})
}

// FromPerson reports whether a person wrote a prompt, as far as is known when it is submitted.
func (o *Objective) FromPerson(e protocol.Event) bool {
	return !event.ByMachine(e) && !slices.Contains(o.Scheduled, e.Text)
}

// InFreshTurn reports whether the person has said more than a bare "continue" in this turn, since the latest reset.
func (o *Objective) InFreshTurn() bool {
	return slices.ContainsFunc(o.Messages, func(m Message) bool { return m.arrival() > o.FreshAfter && !english.BareContinue(m.Text) })
}

func (o *Objective) trackFreshness(e protocol.Event) {
	switch e.Kind {
	case protocol.Compacting:
		o.CountAtCompacting = new(o.Count)
	case protocol.TurnEnded:
		o.CountAtCompacting = nil
	case protocol.Reset, protocol.Damaged:
		o.FreshAfter, o.ResetAt = o.Count, e.Time
		if e.Reason == protocol.Compaction && o.CountAtCompacting != nil {
			o.FreshAfter = *o.CountAtCompacting // What was typed meanwhile is not in the summary, but follows it.
		}
		o.CountAtCompacting = nil
	case protocol.TurnBegan:
		for _, message := range o.Messages {
			if message.Done || !event.ByMachine(e) { // A turn without a prompt of its own takes up what is queued.
				o.FreshAfter = max(o.FreshAfter, message.arrival())
			}
		}
	}
}

func (o *Objective) apply(e *protocol.Event) {
	o.trackFreshness(*e)
	switch e.Kind {
	case protocol.Approved:
		for _, step := range e.Steps {
			if !event.IsOutline(*e) {
				o.Approved = keepLast(append(slices.Clip(o.Approved), Approval{step, o.Count}), maxGrants)
			}
		}
	case protocol.Prompted:
		if o.FromPerson(*e) && strings.TrimSpace(e.Text) != "" {
			o.add(*e)
		}
	case protocol.Answered:
		o.applyAnswered(e)
	case protocol.Planned:
		o.add(*e)
	case protocol.Said:
		o.applySaid(e)
	case protocol.Assigned:
		o.addLeadMessage(e.Text)
	case protocol.Reset:
		if e.Reason == protocol.Resume || e.Reason == protocol.Fork {
			o.Adopting = len(o.Messages) == 0
		}
	case protocol.Transcribed:
		o.applyTranscribed(e)
	case protocol.Withdrawn:
		o.withdraw(*e)
	case protocol.Scheduled:
		if !slices.Contains(o.Scheduled, e.Text) {
			o.Scheduled = keepLast(append(o.Scheduled, e.Text), maxScheduled)
		}
	case protocol.GoalSet:
		o.Count++
		o.Goal, o.GoalNumber = e.Text, o.Count
	case protocol.GoalEnded:
		o.Goal = ""
	case protocol.Asked:
		o.Question, o.IsOffer, o.WentOn = text.Short(e.Text, english.MaxQuestion), false, false
	case protocol.CommandStarted, protocol.FileEdited:
		o.WentOn = o.Question != ""
	case protocol.TurnEnded:
		o.endTurn(e.Text)
	}
}

func messageOf(e protocol.Event) Message {
	message := Message{Kind: e.Kind, Text: e.Text, Time: e.Time, Parent: e.Parent}
	switch e.Kind {
	case protocol.Transcribed:
		message.Kind = protocol.Prompted
	case protocol.Answered:
		message.Question, message.Permission = e.Name, e.Reason
	}
	return message
}

func (o *Objective) add(e protocol.Event) {
	o.Count++
	message := messageOf(e)
	message.Number, message.Confirmed = o.Count, e.Kind != protocol.Prompted
	message.setAgentMessage(o.AgentSaid)
	o.Question, o.AgentSaid = "", ""
	o.insert(len(o.Messages), message)
}

func (m *Message) setAgentMessage(said string) {
	if m.Kind == protocol.Prompted && m.AgentMessage == "" && english.IsReply(m.Text, said) {
		m.AgentMessage = text.Ends(said, maxAgentMessage)
	}
}

// applySaid gives the agent's message to the person's next one. A transcript may show it only after that.
func (o *Objective) applySaid(e *protocol.Event) {
	if i := slices.IndexFunc(o.Messages, func(m Message) bool { return !m.Time.Before(e.Time) }); i >= 0 {
		o.Messages[i].setAgentMessage(e.Text)
	} else {
		o.AgentSaid = text.Ends(e.Text, maxAgentMessage)
	}
}

func (o *Objective) applyAnswered(e *protocol.Event) {
	isRepeated := func(m Message) bool { return m.Parent == e.Parent && sameWords(m.Text, e.Text) }
	switch {
	case e.Parent != "" && slices.ContainsFunc(o.Messages, isRepeated): // A fork's transcript repeats it.
	case e.Parent != "" && e.Time.Before(o.ResetAt) && o.Adopting:
		o.adopt(*e)
	case e.Parent != "" && e.Time.Before(o.ResetAt):
		o.add(*e)
		o.FreshAfter = o.Count // It was only read since the reset, so it does not make the turn fresh.
	default:
		o.add(*e)
	}
}

// addLeadMessage always keeps the first, which is the task.
func (o *Objective) addLeadMessage(message string) {
	o.LeadMessages = appendUnique(slices.Clone(o.LeadMessages), message)
	if len(o.LeadMessages) > maxLeadMessages {
		o.LeadMessages = slices.Delete(o.LeadMessages, 1, 2)
	}
}

func (o *Objective) insert(at int, message Message) {
	message.Rule = len(english.Rules(message.Text)) > 0
	o.Messages = slices.Insert(o.Messages, at, message)
	for len(o.Messages) > maxMessages || len(o.Messages) > 2 && o.size() > maxMessageBytes {
		// Keep the first messages and the latest, and drop a rule only if all the others are rules.
		first := min(FirstMessages, len(o.Messages)-2)
		between := o.Messages[first : len(o.Messages)-1]
		i := first + max(slices.IndexFunc(between, func(m Message) bool { return !m.Rule }), 0)
		o.Messages = slices.Delete(o.Messages, i, i+1)
		o.Dropped++
	}
}

func (o *Objective) size() (bytes int) {
	for _, message := range o.Messages {
		bytes += len(message.Text)
	}
	return bytes
}

// applyTranscribed confirms the submitted prompt that e shows. If an earlier message has the same
// position, the person has rewound the conversation to it.
func (o *Objective) applyTranscribed(e *protocol.Event) {
	own := slices.IndexFunc(o.Messages, func(m Message) bool { return !m.Confirmed && sameWords(m.Text, e.Text) })
	earlier := slices.IndexFunc(o.Messages, func(m Message) bool { return e.Parent != "" && m.Parent == e.Parent })
	if own >= 0 {
		o.Messages[own].Confirmed, o.Messages[own].Parent = true, e.Parent
		if event.ByMachine(*e) {
			o.Messages = slices.Delete(o.Messages, own, own+1)
		}
	}
	if earlier >= 0 {
		if own < 0 && sameWords(o.Messages[earlier].Text, e.Text) {
			return // A fork's transcript repeats the prompts that it was copied from.
		}
		o.rewind(earlier, own)
	}
	if own < 0 && o.Adopting && e.Text != "" && !event.ByMachine(*e) {
		o.adopt(*e)
	}
}

// rewind drops the messages from index start up to the one that replaces them.
func (o *Objective) rewind(start, successor int) {
	end := start
	for end < len(o.Messages) && end != successor && o.Messages[end].Confirmed {
		end++
	}
	replied := o.Messages[start].AgentMessage
	o.Messages, o.Question, o.AgentSaid = slices.Delete(o.Messages, start, end), "", replied
	if end == successor { // It was given a message that the rewind has dropped.
		o.Messages[start].AgentMessage, o.AgentSaid = "", ""
		o.Messages[start].setAgentMessage(replied)
	}
}

// adopt adds a message from before the launch, ahead of those that were submitted since.
func (o *Objective) adopt(e protocol.Event) {
	at := slices.IndexFunc(o.Messages, func(m Message) bool { return !m.Done || m.Time.After(e.Time) })
	if at < 0 {
		at = len(o.Messages)
	}
	message := messageOf(e)
	message.Done, message.Confirmed = true, true
	o.insert(at, message)
}

// sameWords ignores spacing, which a transcript may change.
func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

func (o *Objective) withdraw(e protocol.Event) {
	for i, message := range slices.Backward(o.Messages) {
		if !message.Confirmed && sameWords(message.Text, e.Text) {
			o.Messages = slices.Delete(o.Messages, i, i+1)
			return
		}
	}
}

// endTurn marks the turn's messages as done. A later message that the transcript does not show yet is still
// queued, and begins the next turn.
func (o *Objective) endTurn(lastMessage string) {
	o.Adopting, o.AgentSaid = false, text.Ends(lastMessage, maxAgentMessage)
	first := true
	for i := range o.Messages {
		if message := &o.Messages[i]; !message.Done {
			message.Done = first || message.Confirmed
			first = false
		}
	}
	// An offer lasts only until the next stop, and never replaces a question that needs an answer.
	if question, ask := english.ClosingQuestion(lastMessage); ask == english.Asks || o.Question == "" || o.IsOffer {
		o.Question, o.IsOffer, o.WentOn = question, ask == english.Offers, false
	}
}
