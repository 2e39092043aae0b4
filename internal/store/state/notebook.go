package state

import (
	"cmp"
	"slices"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	maxNotes     = 40 // of each type, so that one type cannot push out another
	maxItems     = 100
	maxItemBytes = 500
)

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

func (n *Notebook) apply(e *protocol.Event) {
	switch e.Kind {
	case protocol.Noted:
		n.addNote(Note{e.Name, e.Text, e.Time, event.ByPerson(*e)})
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
