package protocol

// Notes, the agent's to-do list, and a nearly full context.
const (
	// Noted means that the note Text was written. Name is its type, and Reason is Terminal if the user wrote it.
	Noted Kind = "noted"
	// ItemSet means that the item ID of the agent's to-do list was added or changed. Name is its status. An empty Text
	// or Name is unchanged.
	ItemSet Kind = "item_set"
	// ItemsCleared means that the agent's to-do list was emptied.
	ItemsCleared Kind = "items_cleared"
	// Pressed means that reanchor responded to a nearly full context. Name is Checkpoint, Suggest or Renew.
	Pressed Kind = "pressed"
)

// The types of note.
const (
	NoteDecision   = "decision"
	NoteRejected   = "rejected"
	NoteAssumption = "assumption"
	NoteQuestion   = "question"
	NoteBlocked    = "blocked"
	NoteDone       = "done"
	NoteNext       = "next"
	NoteDiscarded  = "discarded"
)

// NoteSorts returns every type of note.
func NoteSorts() []string {
	return []string{NoteDecision, NoteRejected, NoteAssumption, NoteQuestion, NoteBlocked, NoteDone, NoteNext, NoteDiscarded}
}

// The statuses of a to-do item.
const (
	ItemPending    = "pending"
	ItemInProgress = "in_progress"
	ItemCompleted  = "completed"
	ItemDeleted    = "deleted"
)

// The responses to a nearly full context, besides Renew.
const (
	// Checkpoint means that the agent was asked to write notes.
	Checkpoint = "checkpoint"
	// Suggest means that the user was advised to start a new session.
	Suggest = "suggest"
)
