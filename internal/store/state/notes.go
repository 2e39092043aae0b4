package state

import (
	"cmp"
	"slices"
	"time"

	"reanchor/internal/text"
	"reanchor/protocol"
)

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
func (n Notebook) OfType(sorts ...string) []Note {
	return slices.DeleteFunc(slices.Clone(n.Notes), func(note Note) bool { return !slices.Contains(sorts, note.Type) })
}

func (n *Notebook) apply(e protocol.Event) {
	switch e.Kind {
	case protocol.Noted:
		n.note(Note{e.Name, e.Text, e.Time, e.Reason == protocol.Terminal})
	case protocol.ItemsCleared:
		n.Todo = nil
	case protocol.ItemSet:
		n.setItem(Item{e.ID, text.Short(e.Text, maxItem), e.Name})
	}
}

func (n *Notebook) note(note Note) {
	// The same words under another sort settle the earlier note: a next step is done, a decision rejected.
	n.Notes = slices.DeleteFunc(n.Notes, func(old Note) bool { return sameWords(old.Text, note.Text) })
	n.Notes = append(n.Notes, note)
	if len(n.OfType(note.Type)) > maxNotes {
		take(&n.Notes, func(old Note) bool { return old.Type == note.Type })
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
		n.Todo = last(append(n.Todo, item), maxItems)
	}
}

func (n Notebook) clone() Notebook { return Notebook{slices.Clone(n.Notes), slices.Clone(n.Todo)} }
