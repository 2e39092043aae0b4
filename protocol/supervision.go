package protocol

// What the agent reports about itself.
const (
	// Failed is a turn that ended on an error, after the agent's own retries: Reason is its class and
	// Text the agent's words. Until is when a Limit ends, if that is stated. Name is ByItself when the
	// agent will continue without a prompt.
	Failed Kind = "failed"
	// SessionEnded is an orderly end of a conversation. Reason is Quit when the person left.
	SessionEnded Kind = "session_ended"
	// DialogOpened is a dialog that only a person can answer: Name is its tool or type, Text what it asks.
	DialogOpened Kind = "dialog_opened"
	// Measured gives the Tokens of a model request. ID is the same in every report of one request.
	Measured Kind = "measured"
	// CallReturned is the call ID of the tool Name, in an unattended run. Digest covers the call and its result, if
	// that is known. Reason is Wait if the call only waited or polled.
	CallReturned Kind = "call_returned"
)

// What the host does to keep a run going.
const (
	// Placed records where the work is: Dir, and the Root and Branch of its Repository.
	Placed Kind = "placed"
	// Restarting announces the agent's next start. Reason is Restart or Fresh and Text the cause;
	// Count is the number of failures in a row, or 0. Name is NextRound for a round of --until.
	Restarting Kind = "restarting"
	// Waiting begins a wait that lasts Until: Reason is Limit or Server, and Text the agent's words.
	Waiting   Kind = "waiting"
	WaitEnded Kind = "wait_ended" // that wait is over
	// Intervened is a response to the problem that Text describes. Reason is Stall, Circle, Idle,
	// Linger or Dialog; Name is Nudge, Interrupt, Relaunch, Renew, Decline or End.
	Intervened Kind = "intervened"
	// RoundEnded ends round number Count of --until, whose command returned Exit on the tree Digest.
	RoundEnded Kind = "round_ended"
)

// The classes of failure. A Failed event with none of them is an unknown error.
const (
	Limit       Reason = "limit"       // a usage or rate limit
	Server      Reason = "server"      // a 5xx, a timeout or a network error
	Credentials Reason = "credentials" // a bad key, an expired login, no credit
	TooLong     Reason = "too_long"    // the conversation can be neither sent nor compacted
	Capped      Reason = "capped"      // the person's own cap on turns or spending
)

// The problems that the host responds to.
const (
	Stall  Reason = "stall"  // the agent shows no activity
	Circle Reason = "circle" // the agent is in a loop and makes no progress
	Idle   Reason = "idle"   // the agent stopped right after a compaction
	Linger Reason = "linger" // only a background server keeps a finished agent alive
)

// What a call did.
const (
	Wait Reason = "wait" // it waited or polled, so repeating it is no loop
)

// Why a launch ended.
const (
	Quit       Reason = "quit"        // the person left the agent
	Stopped    Reason = "stopped"     // by `reanchor stop`, a signal, or the loss of the terminal
	GaveUp     Reason = "gave_up"     // the host stopped trying to keep the agent going
	Moved      Reason = "moved"       // the directory, worktree or branch is not the recorded one
	OutOfTime  Reason = "timeout"     // --timeout was reached
	Spent      Reason = "budget"      // --max-rounds or --max-tokens was reached
	Stuck      Reason = "no_changes"  // rounds or loops changed nothing
	Blocked    Reason = "blocked"     // the agent's last step was a `blocked` note
	Rejected   Reason = "rejected"    // the agent changed a protected path, or weakened a check that was failing
	Question   Reason = "question"    // the agent stopped to ask the person something, with its work unfinished
	HandedOver Reason = "handed_over" // the conversation goes on in the agent's own background process
	HooksOff   Reason = "hooks_off"   // forbid or protect is set, and our hooks do not run
)

// Values of Event.Name.
const (
	ByItself  = "by_itself" // the agent retries on its own
	NextRound = "round"

	Nudge     = "nudge" // the agent is sent a message
	Interrupt = "interrupt"
	Relaunch  = "restart" // the agent is restarted in the same session
	Renew     = "fresh"   // the agent is restarted in a fresh session
	Decline   = "decline" // an open dialog is declined
	End       = "end"     // the agent is ended
)

// Tokens is a model request's use of tokens. An unknown number is zero.
type Tokens struct {
	// Context is the number that the conversation holds. The agent compacts at Window, unless it is set otherwise.
	Context int64 `json:"context,omitempty"`
	Window  int64 `json:"window,omitempty"`
	// Spent is the output plus the input that was not read from a cache.
	Spent int64 `json:"spent,omitempty"`
}

// The phases of a run. Each begins in a fresh session.
const (
	// TaskBegan starts the task ID of the checklist at Path, and makes its Text the objective. Name is
	// its position, such as "2 of 3". Digest lists the ids of all open tasks, separated by spaces.
	TaskBegan Kind = "task_began"
	// TaskEnded ends the task ID. Reason is Met if its verification passed, and empty if the person ticked it. With
	// any other, --keep-going left it open: Text says why, Count is how many commits it made, and Checkpoint has
	// the files Paths that were put aside.
	TaskEnded Kind = "task_ended"
	// ReviewBegan has the Repository and its Digest.
	ReviewBegan Kind = "review_began"
	// ReviewEnded has them too, and Session is the author's. Reason is Met only if the reviewer finished.
	ReviewEnded Kind = "review_ended"
)
