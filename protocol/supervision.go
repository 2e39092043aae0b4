package protocol

// Errors, dialogs and token use.
const (
	// Failed means that a turn ended with an error, after the agent's own retries. Reason is the type of error, and Text
	// is the agent's message. Until is when a usage limit ends, if that is stated. Name is ByItself if the agent will
	// continue without a prompt.
	Failed Kind = "failed"
	// SessionEnded means that a conversation ended normally. Reason is Quit if the user left.
	SessionEnded Kind = "session_ended"
	// DialogOpened means that the agent opened a dialog that only a person can answer. Name is its tool or type, and
	// Text is what it asks.
	DialogOpened Kind = "dialog_opened"
	// Measured means that a model request used Tokens. If one request is reported several times, the events have the
	// same ID.
	Measured Kind = "measured"
	// CallReturned means that a call to the tool Name returned, in an unattended run. Digest is a hash of the call and
	// its result, for loop detection. Reason is Wait if the call only waited or polled.
	CallReturned Kind = "call_returned"
)

// Restarts, waits and rounds.
const (
	// Placed means that reanchor recorded where the work takes place: Dir, and the Root and Branch of its Repository.
	Placed Kind = "placed"
	// Restarting means that the agent is about to be started again. Reason is Restart or Fresh, and Text is the cause.
	// Count is the number of failures in a row. Name is NextRound for a round of --until.
	Restarting Kind = "restarting"
	// Waiting means that reanchor began a wait that ends at Until. Reason is Limit or Server, and Text is the agent's
	// message.
	Waiting Kind = "waiting"
	// WaitEnded means that the wait is over.
	WaitEnded Kind = "wait_ended"
	// Intervened means that reanchor responded to the problem in Text. Reason is Stall, Circle, Idle, Linger or Dialog.
	// Name is Nudge, Interrupt, Relaunch, Renew, Decline or End.
	Intervened Kind = "intervened"
	// RoundEnded means that round number Count of --until ended. Exit is the command's status, and Digest is the state
	// of the files.
	RoundEnded Kind = "round_ended"
)

// The types of error. A Failed event with none of them is an unknown error.
const (
	// Limit is a usage limit or a rate limit.
	Limit Reason = "limit"
	// Server is a 5xx status, a timeout or a network error.
	Server Reason = "server"
	// Credentials is a bad key, an expired login or a lack of credit.
	Credentials Reason = "credentials"
	// TooLong means that the conversation is too long to send or to compact.
	TooLong Reason = "too_long"
	// Capped means that the user's own limit on turns or spending was reached.
	Capped Reason = "capped"
)

// The problems that reanchor responds to.
const (
	// Stall means that the agent shows no activity.
	Stall Reason = "stall"
	// Circle means that the agent is in a loop and makes no progress.
	Circle Reason = "circle"
	// Idle means that the agent stopped right after a compaction.
	Idle Reason = "idle"
	// Linger means that the agent has finished, and only its background server keeps it running.
	Linger Reason = "linger"
)

// What a call did.
const (
	// Wait means that the call waited or polled, so repeating it is not a loop.
	Wait Reason = "wait"
)

// Why a launch ended.
const (
	// Quit means that the user left the agent.
	Quit Reason = "quit"
	// Stopped means that `reanchor stop`, a signal or the loss of the terminal ended it.
	Stopped Reason = "stopped"
	// GaveUp means that reanchor stopped trying to keep the agent going.
	GaveUp Reason = "gave_up"
	// Moved means that the directory, worktree or branch is not the recorded one.
	Moved Reason = "moved"
	// OutOfTime means that --timeout was reached.
	OutOfTime Reason = "timeout"
	// Spent means that --max-rounds or --max-tokens was reached.
	Spent Reason = "budget"
	// Stuck means that several rounds or loops changed nothing.
	Stuck Reason = "no_changes"
	// Blocked means that the agent's last step was a `blocked` note.
	Blocked Reason = "blocked"
	// Rejected means that the agent changed a protected path, or weakened a check that was failing.
	Rejected Reason = "rejected"
	// Question means that the agent stopped to ask the user something, with its work unfinished.
	Question Reason = "question"
	// HandedOver means that the conversation continues in the agent's own background process.
	HandedOver Reason = "handed_over"
	// HooksOff means that `forbid` or `protect` is set, and reanchor's hooks do not run.
	HooksOff Reason = "hooks_off"
)

// Values of Event.Name.
const (
	// ByItself means that the agent retries without a prompt.
	ByItself = "by_itself"
	// NextRound means that the restart begins a new round.
	NextRound = "round"

	// Nudge means that the agent was sent a message.
	Nudge = "nudge"
	// Interrupt means that the agent's turn was interrupted.
	Interrupt = "interrupt"
	// Relaunch means that the agent was restarted in the same session.
	Relaunch = "restart"
	// Renew means that the agent was restarted in a new session.
	Renew = "fresh"
	// Decline means that an open dialog was declined.
	Decline = "decline"
	// End means that the agent was ended.
	End = "end"
)

// Tokens is a model request's use of tokens. An unknown number is zero.
type Tokens struct {
	// Context is the size of the conversation, in tokens.
	Context int64 `json:"context,omitempty"`
	// Window is the size at which the agent compacts by default.
	Window int64 `json:"window,omitempty"`
	// Spent is the number of output tokens, plus the input tokens that were not read from a cache.
	Spent int64 `json:"spent,omitempty"`
}

// Tasks and the review. Each begins in a new session.
const (
	// TaskBegan means that the task Text, from the checklist at Path, became the objective. Name is its position, such
	// as "2 of 3". Digest lists the ids of all open tasks, separated by spaces.
	TaskBegan Kind = "task_began"
	// TaskEnded means that work on the task ID ended. Reason is Met if --verify passed, and empty if the user ticked the
	// task. Any other Reason means that --keep-going left it open. In that case Text says why, Count is the number of
	// commits that it made, and Checkpoint holds the files in Paths that were put aside.
	TaskEnded Kind = "task_ended"
	// ReviewBegan means that the review began. Repository and Digest give the state of the files.
	ReviewBegan Kind = "review_began"
	// ReviewEnded means that the review ended. Repository and Digest give the state of the files, and Session is the
	// author's session. Reason is Met only if the reviewer finished.
	ReviewEnded Kind = "review_ended"
)
