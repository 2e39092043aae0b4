package protocol

// Notes, the agent's to-do list, and a filling context.
const (
	// Noted is a note in Text, whose type is Name. Reason is Terminal when the person wrote it.
	Noted Kind = "noted"
	// ItemSet adds or changes the item ID of the agent's own to-do list. Name is its status; an empty
	// Text or Name leaves that as it was.
	ItemSet      Kind = "item_set"
	ItemsCleared Kind = "items_cleared" // that list is emptied
	// Pressed is a response to a context that is filling up: Name is Checkpoint, Suggest or Renew.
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

// The responses to a filling context, besides Renew.
const (
	Checkpoint = "checkpoint" // the agent is asked to take notes
	Suggest    = "suggest"    // the person is advised to start a new session
)
