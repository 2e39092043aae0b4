package state

import (
	"cmp"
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
	maxNotes        = 40 // of each type, so that one type cannot push out another
	maxItems        = 100
	maxItemBytes    = 500
)

// Conversation is what belongs to one session. /clear empties it.
type Conversation struct {
	SessionID   string `json:",omitempty"`
	SessionDir  string `json:",omitempty"` // where it began, which the agent's own flags may choose
	Objective   Objective
	Notebook    Notebook        `json:",omitzero"`
	Documents   []Document      `json:",omitempty"` // least recently read first
	LastGoal    string          `json:",omitempty"` // the latest /goal
	GoalOutcome protocol.Reason `json:",omitempty"` // how it ended, if it has
	LastMessage string          `json:",omitempty"`
}

// Document is a document or a skill that the agent read.
type Document struct {
	Path   string `json:"path,omitempty"`
	Skill  string `json:"skill,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// Objective is what the person asked for, in their own words.
type Objective struct {
	Goal      string    `json:"goal,omitempty"`
	Messages  []Message `json:"messages,omitempty"`
	Dropped   int       `json:"dropped,omitempty"`             // messages that only the journal still has
	Question  string    `json:"unanswered_question,omitempty"` // asked by the agent
	Scheduled []string  `json:"scheduled,omitempty"`           // prompts that the agent arranged to send itself
	Cleared   bool      `json:"cleared,omitempty"`             // the conversation began with /clear
	// Adopting is set while we read the earlier prompts of a conversation that began without reanchor.
	Adopting bool `json:"adopting,omitempty"`

	GoalSetAt       time.Time `json:"goal_set_at,omitzero"`
	CompactingSince time.Time `json:"compacting_since,omitzero"`
	// Approved keeps the explicit approvals through resets, because each also ends an earlier ban in words.
	Approved []Approval `json:"approved,omitempty"`
}

type Approval struct {
	protocol.Step
	Time time.Time `json:"time"`
}

// Message is something that the person said or approved.
type Message struct {
	Kind     protocol.Kind `json:"kind"` // Prompted, Answered or Planned
	Text     string        `json:"text"`
	Question string        `json:"question,omitempty"`
	Time     time.Time     `json:"time"`
	Done     bool          `json:"done,omitempty"` // the agent has ended its turn on it
	Rule     bool          `json:"rule,omitempty"`
	// Fresh is set if it came after the latest reset, belongs to the latest turn, and is more than a bare "continue".
	Fresh bool `json:"fresh,omitempty"`
	// Confirmed is set once the transcript shows the message. Parent is its position there.
	Confirmed bool   `json:"confirmed,omitempty"`
	Parent    string `json:"parent,omitempty"`
}

// FromPerson reports whether a person wrote a prompt, as far as is known when it is submitted.
func (o *Objective) FromPerson(e protocol.Event) bool {
	return !event.ByMachine(e) && !slices.Contains(o.Scheduled, e.Text)
}

// InFreshTurn reports whether the person has written in this turn, since the latest reset.
func (o *Objective) InFreshTurn() bool {
	return slices.ContainsFunc(o.Messages, func(m Message) bool { return m.Fresh })
}

// endFreshness clears Fresh at the next reset or turn.
func (o *Objective) endFreshness(e protocol.Event) {
	var staysFresh func(Message) bool
	switch e.Kind {
	case protocol.Reset, protocol.Damaged: // A message that is typed during a compaction is not in its summary.
		since := o.CompactingSince
		staysFresh = func(m Message) bool { return e.Reason == protocol.Compaction && !since.IsZero() && m.Time.After(since) }
		o.CompactingSince = time.Time{}
	case protocol.TurnBegan: // A turn without a prompt of its own may take up a queued message.
		staysFresh = func(m Message) bool { return event.ByMachine(e) && !m.Done }
	default:
		return
	}
	for i, message := range o.Messages {
		o.Messages[i].Fresh = message.Fresh && staysFresh(message)
	}
}

func (o *Objective) apply(e protocol.Event) {
	o.endFreshness(e)
	switch e.Kind {
	case protocol.Compacting:
		o.CompactingSince = e.Time
	case protocol.Approved:
		for _, step := range e.Steps {
			if e.Reason != protocol.Requested {
				o.Approved = keepLast(append(slices.Clip(o.Approved), Approval{step, e.Time}), maxGrants)
			}
		}
	case protocol.Prompted:
		if o.FromPerson(e) && strings.TrimSpace(e.Text) != "" {
			o.add(e)
		}
	case protocol.Answered, protocol.Planned:
		o.add(e)
	case protocol.Reset:
		if e.Reason == protocol.Resume || e.Reason == protocol.Fork {
			o.Adopting = len(o.Messages) == 0
		}
	case protocol.Transcribed:
		o.applyTranscribed(e)
	case protocol.Withdrawn:
		o.withdraw(e)
	case protocol.Scheduled:
		if !slices.Contains(o.Scheduled, e.Text) {
			o.Scheduled = keepLast(append(o.Scheduled, e.Text), maxScheduled)
		}
	case protocol.GoalSet:
		o.Goal, o.GoalSetAt = e.Text, e.Time
	case protocol.GoalEnded:
		o.Goal = ""
	case protocol.Asked:
		o.Question = text.Short(e.Text, english.MaxQuestion)
	case protocol.TurnEnded:
		o.endTurn(e.Text)
	}
}

func (o *Objective) add(e protocol.Event) {
	message := Message{Kind: e.Kind, Text: e.Text, Time: e.Time, Fresh: e.Kind != protocol.Prompted || !english.BareContinue(e.Text)}
	if e.Kind != protocol.Prompted {
		message.Question, message.Confirmed = e.Name, true
	}
	o.Question = ""
	o.insert(len(o.Messages), message)
}

func (o *Objective) insert(at int, message Message) {
	message.Rule = len(english.Rules(message.Text)) > 0
	o.Messages = slices.Insert(o.Messages, at, message)
	for len(o.Messages) > maxMessages || len(o.Messages) > 2 && o.size() > maxMessageBytes {
		// Keep the first and the latest message, and drop a rule only if all the others are rules.
		between := o.Messages[1 : len(o.Messages)-1]
		i := 1 + max(slices.IndexFunc(between, func(m Message) bool { return !m.Rule }), 0)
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
func (o *Objective) applyTranscribed(e protocol.Event) {
	own := slices.IndexFunc(o.Messages, func(m Message) bool { return !m.Confirmed && sameWords(m.Text, e.Text) })
	earlier := slices.IndexFunc(o.Messages, func(m Message) bool { return e.Parent != "" && m.Parent == e.Parent })
	if own >= 0 {
		o.Messages[own].Confirmed, o.Messages[own].Parent = true, e.Parent
		if event.ByMachine(e) {
			o.Messages = slices.Delete(o.Messages, own, own+1)
		}
	}
	if earlier >= 0 {
		if own < 0 && sameWords(o.Messages[earlier].Text, e.Text) {
			return // A fork's transcript repeats the prompts that it was copied from.
		}
		o.rewind(earlier, own)
	}
	if own < 0 && o.Adopting && e.Text != "" && !event.ByMachine(e) {
		o.adopt(e)
	}
}

// rewind drops the messages from index start up to the one that replaces them.
func (o *Objective) rewind(start, successor int) {
	end := start
	for end < len(o.Messages) && end != successor && o.Messages[end].Confirmed {
		end++
	}
	o.Messages, o.Question = slices.Delete(o.Messages, start, end), ""
}

// adopt adds a prompt from before the launch, ahead of those that were submitted since.
func (o *Objective) adopt(e protocol.Event) {
	at := slices.IndexFunc(o.Messages, func(m Message) bool { return !m.Done })
	if at < 0 {
		at = len(o.Messages)
	}
	o.insert(at, Message{Kind: protocol.Prompted, Text: e.Text, Time: e.Time, Done: true, Confirmed: true, Parent: e.Parent})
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
	o.Adopting, o.CompactingSince = false, time.Time{}
	first := true
	for i := range o.Messages {
		if message := &o.Messages[i]; !message.Done {
			message.Done = first || message.Confirmed
			first = false
		}
	}
	if question := english.ClosingQuestion(lastMessage); question != "" {
		o.Question = question
	}
}

// Notebook is what the agent has written down. None of it is verified.
type Notebook struct {
	Notes []Note `json:"notes,omitempty"`
	Todo  []Item `json:"todo,omitempty"`
}

type Note struct {
	Type     string    `json:"sort"`
	Text     string    `json:"text"`
	Time     time.Time `json:"time"`
	ByPerson bool      `json:"by_person,omitempty"`
}

// Item is an entry of the agent's own to-do list or plan.
type Item struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Status string `json:"status"`
}

// OfType returns the notes of those types, oldest first.
func (n Notebook) OfType(types ...string) []Note {
	return slices.DeleteFunc(slices.Clone(n.Notes), func(note Note) bool { return !slices.Contains(types, note.Type) })
}

func (n *Notebook) apply(e protocol.Event) {
	switch e.Kind {
	case protocol.Noted:
		n.addNote(Note{e.Name, e.Text, e.Time, event.ByPerson(e)})
	case protocol.ItemsCleared:
		n.Todo = nil
	case protocol.ItemSet:
		n.setItem(Item{e.ID, text.Short(e.Text, maxItemBytes), e.Name})
	}
}

func (n *Notebook) addNote(note Note) {
	// The same text under another type replaces the note: a next step is done, or a decision rejected.
	n.Notes = slices.DeleteFunc(n.Notes, func(old Note) bool { return sameWords(old.Text, note.Text) })
	n.Notes = append(n.Notes, note)
	if len(n.OfType(note.Type)) > maxNotes {
		removeFirst(&n.Notes, func(old Note) bool { return old.Type == note.Type })
	}
}

func (n *Notebook) setItem(item Item) {
	i := slices.IndexFunc(n.Todo, func(old Item) bool { return old.ID == item.ID })
	switch {
	case i >= 0 && item.Status == protocol.ItemDeleted:
		n.Todo = slices.Delete(n.Todo, i, i+1)
	case i >= 0:
		n.Todo[i] = Item{item.ID, cmp.Or(item.Text, n.Todo[i].Text), cmp.Or(item.Status, n.Todo[i].Status)}
	case item.Text != "" && item.Status != protocol.ItemDeleted:
		item.Status = cmp.Or(item.Status, protocol.ItemPending)
		n.Todo = keepLast(append(n.Todo, item), maxItems)
	}
}
