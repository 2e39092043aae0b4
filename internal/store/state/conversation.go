package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/protocol"
)

const (
	maxMessages     = 500
	maxMessageBytes = 2 << 20
	maxScheduled    = 32
)

// Objective is what the person asked for, in their own words.
type Objective struct {
	Goal     string    `json:"goal,omitempty"`
	Messages []Message `json:"messages,omitempty"`
	// Dropped counts the messages that only the journal still has.
	Dropped int `json:"dropped,omitempty"`
	// Question is the agent's, and nobody has answered it.
	Question string `json:"unanswered_question,omitempty"`
	// Scheduled are prompts that the agent wrote for its later self.
	Scheduled []string `json:"scheduled,omitempty"`
	// Cleared is set in a conversation that began with /clear.
	Cleared bool `json:"cleared,omitempty"`
	// Adopting is set while the past of a conversation that began without us is read from its transcript.
	Adopting bool `json:"adopting,omitempty"`
}

// Message is something that the person said or approved.
type Message struct {
	Kind     protocol.Kind `json:"kind"` // Prompted, Answered or Planned
	Text     string        `json:"text"`
	Question string        `json:"question,omitempty"`
	Time     time.Time     `json:"time"`
	// Done is set once the agent has ended its turn on it.
	Done bool `json:"done,omitempty"`
	Rule bool `json:"rule,omitempty"`
	// Confirmed is set once the transcript shows it, at the place that Parent names.
	Confirmed bool   `json:"confirmed,omitempty"`
	Parent    string `json:"parent,omitempty"`
}

// FromPerson says whether a prompt is a person's, as far as is known when it is submitted.
func (o *Objective) FromPerson(e protocol.Event) bool {
	return e.Reason != protocol.Machine && !slices.Contains(o.Scheduled, e.Text)
}

func (o *Objective) apply(e protocol.Event) {
	switch e.Kind {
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
		o.Goal = e.Text
	case protocol.GoalEnded:
		o.Goal = ""
	case protocol.Asked:
		o.Question = text.Short(e.Text, english.MaxQuestion)
	case protocol.TurnEnded:
		o.endTurn(e.Text)
	}
}

func (o *Objective) add(e protocol.Event) {
	message := Message{Kind: e.Kind, Text: e.Text, Time: e.Time}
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
		// The first and the latest stay, and chatter goes before rules.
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

func (o *Objective) applyTranscribed(e protocol.Event) {
	own := slices.IndexFunc(o.Messages, func(m Message) bool {
		return !m.Confirmed && sameWords(m.Text, e.Text)
	})
	earlier := slices.IndexFunc(o.Messages, func(m Message) bool { return e.Parent != "" && m.Parent == e.Parent })
	if own >= 0 {
		o.Messages[own].Confirmed, o.Messages[own].Parent = true, e.Parent
		if e.Reason == protocol.Machine {
			o.Messages = slices.Delete(o.Messages, own, own+1)
		}
	}
	if earlier >= 0 {
		if own < 0 && sameWords(o.Messages[earlier].Text, e.Text) {
			return // A fork's transcript repeats the prompts that it was copied from.
		}
		o.rewind(earlier, own)
	}
	if own < 0 && o.Adopting && e.Text != "" && e.Reason != protocol.Machine {
		o.adopt(e)
	}
}

// rewind drops the messages from index start on, up to the one that takes their place.
func (o *Objective) rewind(start, successor int) {
	end := start
	for end < len(o.Messages) && end != successor && o.Messages[end].Confirmed {
		end++
	}
	o.Messages, o.Question = slices.Delete(o.Messages, start, end), ""
}

// adopt adds a past prompt, ahead of those that were submitted since.
func (o *Objective) adopt(e protocol.Event) {
	at := slices.IndexFunc(o.Messages, func(m Message) bool { return !m.Done })
	if at < 0 {
		at = len(o.Messages)
	}
	o.insert(at, Message{Kind: protocol.Prompted, Text: e.Text, Time: e.Time, Done: true, Confirmed: true, Parent: e.Parent})
}

// sameWords ignores spacing, which a transcript may tidy.
func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

func (o *Objective) withdraw(e protocol.Event) {
	for i, message := range slices.Backward(o.Messages) {
		if !message.Confirmed && sameWords(message.Text, e.Text) {
			o.Messages = slices.Delete(o.Messages, i, i+1)
			return
		}
	}
}

// endTurn closes the turn's messages. A later one that the transcript does not show yet is
// still in the queue, and opens the next turn.
func (o *Objective) endTurn(lastMessage string) {
	o.Adopting = false
	first := true
	for i := range o.Messages {
		if message := &o.Messages[i]; !message.Done {
			message.Done, first = first || message.Confirmed, false
		}
	}
	if question := english.ClosingQuestion(lastMessage); question != "" {
		o.Question = question
	}
}

func (o Objective) clone() Objective {
	o.Messages, o.Scheduled = slices.Clone(o.Messages), slices.Clone(o.Scheduled)
	return o
}

const (
	// maxNotes is for each sort, so that a run of one cannot push out another.
	maxNotes = 40
	maxItems = 100
	maxItem  = 500
)

// Notebook is what the agent has written down. Nothing vouches for it.
type Notebook struct {
	Notes []Note `json:"notes,omitempty"`
	Todo  []Item `json:"todo,omitempty"`
}

// Note is one `reanchor note`.
type Note struct {
	Type string    `json:"sort"`
	Text string    `json:"text"`
	Time time.Time `json:"time"`
	// ByPerson is set when it was not written under the agent.
	ByPerson bool `json:"by_person,omitempty"`
}

// Item is an entry of the agent's own to-do list or plan.
type Item struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Status string `json:"status"`
}

// OfType gives the notes of those sorts, oldest first.
func (n Notebook) OfType(types ...string) []Note {
	return slices.DeleteFunc(slices.Clone(n.Notes), func(note Note) bool { return !slices.Contains(types, note.Type) })
}

func (n *Notebook) apply(e protocol.Event) {
	switch e.Kind {
	case protocol.Noted:
		n.addNote(Note{e.Name, e.Text, e.Time, e.Reason == protocol.Terminal})
	case protocol.ItemsCleared:
		n.Todo = nil
	case protocol.ItemSet:
		n.setItem(Item{e.ID, text.Short(e.Text, maxItem), e.Name})
	}
}

func (n *Notebook) addNote(note Note) {
	// The same words under another sort settle the earlier note: a next step is done, a decision rejected.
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

func (n Notebook) clone() Notebook { return Notebook{slices.Clone(n.Notes), slices.Clone(n.Todo)} }
