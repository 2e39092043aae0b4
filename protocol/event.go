package protocol

import (
	"encoding/json"
	"time"
)

// Version is the journal format that this release writes, and the newest that it reads.
const Version = 1

// Event is one line of a run's journal. Its Kind says which of the other fields are set.
type Event struct {
	Version int       `json:"v"`    // the format's version
	Time    time.Time `json:"time"` // when it was recorded
	Kind    Kind      `json:"kind"` // decides which other fields are set, and what they mean
	// Session and Subagent identify the context. Subagent is empty for the main conversation.
	Session  string `json:"session,omitempty"`
	Subagent string `json:"subagent,omitempty"`

	ID     string `json:"id,omitempty"` // ties the events of one command, call or task together
	Parent string `json:"parent,omitempty"`
	Reason Reason `json:"reason,omitempty"` // one of a fixed set of words
	Name   string `json:"name,omitempty"`   // a type, a status or a short name
	Text   string `json:"text,omitempty"`   // free text, with secrets masked
	Path   string `json:"path,omitempty"`
	Dir    string `json:"dir,omitempty"`
	Digest string `json:"digest,omitempty"` // a hash of a file, a message or a tree
	Exit   *int   `json:"exit,omitempty"`   // an exit status
	Count  int64  `json:"count,omitempty"`
	Rerun  string `json:"rerun,omitempty"`  // a command line that runs only a command's checks
	Result string `json:"result,omitempty"` // what a check's output shows: `passed`, `failed`, or `missing` if its program, path or task was not found

	Tests *int `json:"tests,omitempty"` // how many tests a check ran, if its runner printed that

	Checkpoint int `json:"checkpoint,omitempty"` // the number of the checkpoint that has the files as they were then

	Until  time.Time `json:"until,omitzero"`
	Tokens Tokens    `json:"tokens,omitzero"`

	ReadOnly bool `json:"read_only,omitempty"` // a command only looks, waits or runs checks

	Paths      []string    `json:"paths,omitempty"` // the files that a call names for writing, without symbolic links
	Steps      []Step      `json:"steps,omitempty"`
	Effects    []Effect    `json:"effects,omitempty"`
	Launch     *Launch     `json:"launch,omitempty"`
	Process    *Process    `json:"process,omitempty"`
	Repository *Repository `json:"repository,omitempty"`
	Judgement  *Judgement  `json:"judgement,omitempty"`

	Settings json.RawMessage `json:"settings,omitempty"` // those of a repository that hold, deny or withhold more
}

// Kind says what an event records. Readers skip the kinds that they do not know.
type Kind string

// What the supervisor records.
const (
	Launched     Kind = "launched"      // reanchor was started, as Launch describes
	AgentStarted Kind = "agent_started" // Process is the agent
	HostStarted  Kind = "host_started"  // Process is the host
	AgentExited  Kind = "agent_exited"  // Exit is the agent's status, or 128+n for signal n
	Ended        Kind = "ended"         // the launch ended with status Exit; if reanchor ended it, Reason and Text say why
	Warned       Kind = "warned"        // Text describes a fault in reanchor that did not stop the agent; Reason is HooksOff if it works without our hooks
)

// What happens to a context.
const (
	// SessionStarted is a session that began in Dir. Path is its transcript, Parent the session that
	// it was forked from, and Process runs its hooks.
	SessionStarted Kind = "session_started"
	// SessionMoved carries the conversation of the session Parent on in another process, Process, with no loss
	// of context. Path is its transcript there.
	SessionMoved Kind = "session_moved"
	// SessionSeen has the session ID that a profile found. The events of a profile have no Session.
	SessionSeen     Kind = "session_seen"
	Compacting      Kind = "compacting"       // a compaction is about to start
	Summarized      Kind = "summarized"       // the conversation begins with a summary; Digest is its hash and ID its message, if known
	SummaryWritten  Kind = "summary_written"  // Text lists the paths, names and numbers in the summary of the compaction under way
	Reset           Kind = "reset"            // the context was reset for Reason; a brief is now pending
	Briefed         Kind = "briefed"          // a brief of Count bytes with checksum ID was delivered; Path has its uncut text
	SubagentStarted Kind = "subagent_started" // Name is its type, Text its task; repeated if the task becomes known later
	SubagentEnded   Kind = "subagent_ended"   // the Subagent has finished
	TurnEnded       Kind = "turn_ended"       // Text is the agent's last message; Count background tasks are still running; with Reason Blocked, Name says why
	TranscriptRead  Kind = "transcript_read"  // Path has been read up to byte Count
	HistoryFound    Kind = "history_found"    // Path is the database that has the session, for an agent without a transcript file
	Trimmed         Kind = "trimmed"          // the agent has cut older tool results out of the context, without a reset
	// WindowFound says that the agent is set to compact at Count tokens, with the models that have Name in theirs.
	// With Reason Cleared that setting is gone. With Reason Compaction the agent has just compacted by itself at Count.
	// With Reason Capped its model allows no more than Count.
	WindowFound Kind = "window_found"
)

// What is said to the agent.
const (
	// Prompted is a submitted prompt in Text. Reason is Machine when no person wrote it.
	Prompted Kind = "prompted"
	// Transcribed is a prompt as the transcript shows it later: the same Text, with Reason Machine
	// when no person wrote it. Parent is its position in the conversation. A second prompt with the
	// same Parent rewinds the first and all that followed. Without Text it only marks such a rewind.
	Transcribed Kind = "transcribed"
	// Answered is what the person chose or typed in a dialog, in Text. Name is the question. If Reason is
	// Dialog or Refused, the dialog asked for a permission, and Name is the command if that is known. Parent is the
	// tool call, if only the transcript showed the answer.
	Answered  Kind = "answered"
	Said      Kind = "said"       // Text is a message of the agent's that no turn_ended has, and that the person replied to
	Assigned  Kind = "assigned"   // Text is a message from the lead of the team that the agent works in
	Withdrawn Kind = "withdrawn"  // the queued prompt Text was taken back
	Scheduled Kind = "scheduled"  // the agent arranged to be sent Text later
	Asked     Kind = "asked"      // the agent asked in a dialog, or at a stop that an input delayed; Text has the questions and their options
	Planned   Kind = "planned"    // the person approved the plan Text
	GoalSet   Kind = "goal_set"   // Text is the new goal
	GoalEnded Kind = "goal_ended" // Reason is Met, Impossible or Cleared
	// PlanCarried means that the person approved the plan Text, and chose to have it carried out in the session that follows.
	PlanCarried Kind = "plan_carried"
)

// What the agent does.
const (
	// CommandStarted starts the command ID: Text, run in Dir. Name is the part that identifies a
	// rerun, Reason is Check, Unproven or Probe, Digest is the tree that a check began on, and Steps
	// are its actions, which Effects describe. Rerun runs its checks again from the run's directory.
	// Checkpoint is set if it can discard or overwrite files.
	CommandStarted Kind = "command_started"
	// CommandEnded ends the command ID with its output in Text. Exit is missing when it is not known;
	// a later event with the same ID may supply it. Reason is Background when the command continues
	// as the task Name, Refused when it never ran, Interrupted when it was cut off. Digest is the
	// tree that a check ran on. Result is set only if Exit does not show how the checks ended.
	// Reason is Check or Probe when that is what a nonzero Exit means, if the command began with another Reason.
	// Effects have the Result and Detail of each of the command's Effects. Checkpoint has the files that a check ran on.
	CommandEnded    Kind = "command_ended"
	RepositoryFound Kind = "repository_found" // Repository, and the Digest of its tree
	FileRead        Kind = "file_read"        // Path, Digest
	FileEdited      Kind = "file_edited"      // Path; it ends the call ID
	CallStarted     Kind = "call_started"     // the call ID, which is not a command, may change files; with Reason Background, a process may have been left that cannot be followed
	CallEnded       Kind = "call_ended"       // the call ID has returned
	FilesChanged    Kind = "files_changed"    // the dirty files of Repository were found to be the run's own, or with Reason Restored only rewritten by it
	WorkedIn        Kind = "worked_in"        // a call may change files in the worktree Dir, which is not the session's
	SkillLoaded     Kind = "skill_loaded"     // Name, Path, Digest
	ProcessSeen     Kind = "process_seen"     // Process
	ProcessEnded    Kind = "process_ended"    // Process, and Exit when it is known
	ServiceStarted  Kind = "service_started"  // outside the process tree: Name is its type, ID its name, Text the command
	ServiceStopped  Kind = "service_stopped"  // Name, ID
)

// What the guard records.
const (
	// Approved grants Steps until the next reset. Reason is Chat, Requested, Dialog or Terminal;
	// Digest is the hash of the message that gave the approval. For Requested, Text is the clause that
	// asked, and Steps only outline what its words cover, unless Name is "command". Parent is the ID of the Sent
	// event that it came with, if any; a reset then ends it only once the agent has received that.
	Approved Kind = "approved"
	Revoked  Kind = "revoked" // Steps
	// Held is the tool call ID, with the command Text, that was stopped because of its Steps. Reason is
	// Forbidden, or Dialog when the person was asked. Name is `destructive` if the command discards
	// or deletes anything; Effects then describe it, Count is how many files with uncommitted work it would
	// destroy, and Paths has the first of them.
	Held Kind = "held"
	// Protected puts the paths that match Path under the person's sentence Text, now that a reset has followed
	// it. Digest is the hash of its message, and is empty for a pin that was Sent. Without Text it comes from a SettingsFound.
	Protected Kind = "protected"
	// SettingsFound has the Settings of the repository Dir, which is not the launch's, as they were when the agent first
	// worked in it. They last until the next Launched.
	SettingsFound Kind = "settings_found"
	// Damaged is never written. It stands for a line that cannot be read, which may have been a reset.
	Damaged Kind = "damaged"
)

// What happens to a turn. TurnBegan, TurnEnded and a Briefed between turns have the Repository and its Digest.
const (
	TurnBegan       Kind = "turn_began"       // the agent started work on a prompt
	ToolUsed        Kind = "tool_used"        // the first tool call of a turn, or after a reset
	TurnInterrupted Kind = "turn_interrupted" // by the person
	DiffSeen        Kind = "diff_seen"        // the agent ran a command that shows the diff, or got all of it in a brief
	Verified        Kind = "verified"         // reanchor ran the command Name on the tree Digest for Count milliseconds: Exit, and its failure in Text or its Checkpoint
	SentBack        Kind = "sent_back"        // the agent was not allowed to stop; Text gives the causes, and Paths the protected files to put back
	FindingsShown   Kind = "findings_shown"   // Digest lists the findings that the gate does not raise again, separated by spaces
	// Incomplete is a stop that was allowed although work is unfinished: Text is the handoff, Digest the tree.
	Incomplete Kind = "incomplete"
)

// What the agent is told between briefs.
const (
	Posted    Kind = "posted"    // the message Text was queued, for the next hook that can deliver it
	Delivered Kind = "delivered" // Count messages were delivered, up to the one numbered ID; without ID, the oldest ones
)

// What the person sends to a run from another terminal.
const (
	// Sent is the person's input ID: the message Text, which is a pin if Reason is Pinned, or else an approval of Steps.
	// Name is the agent's message that it replies to, if any.
	Sent Kind = "sent"
	// Received means that the agent was given the input ID. With Reason Cleared, it was revoked before that.
	Received Kind = "received"
)

// Pinned marks a Sent message as a rule for the rest of the run.
const Pinned Reason = "pinned"

// Reason qualifies an event.
type Reason string

// What is known about the changes on disk.
const (
	EveryCall Reason = "every_call" // of a SessionStarted: the session's hooks report every tool call
	Restored  Reason = "restored"   // of a FilesChanged: a call wrote someone else's files again as they were
)

// Why a context was reset.
const (
	Compaction Reason = "compaction"
	Resume     Reason = "resume"
	Restart    Reason = "restart"
	Fork       Reason = "fork"
	Fresh      Reason = "fresh"
	Clear      Reason = "clear"
)

// Who wrote a prompt, and how a goal or a command ended.
const (
	Machine     Reason = "machine"
	Met         Reason = "met"
	Impossible  Reason = "impossible"
	Cleared     Reason = "cleared"
	Background  Reason = "background"
	Refused     Reason = "refused"
	Interrupted Reason = "interrupted"
)

// What a command's exit status means.
const (
	Check    Reason = "check"    // it shows whether the code passes
	Unproven Reason = "unproven" // nothing: the command ran a check but hid its status, as a pipe does
	Probe    Reason = "probe"    // it is an answer, as with grep, and never an error
)

// How a step was approved or stopped.
const (
	Chat      Reason = "chat"      // an `approve` line, or a yes right after a hold
	Requested Reason = "requested" // the person plainly asked for it
	Dialog    Reason = "dialog"
	Terminal  Reason = "terminal" // `reanchor approve`
	Forbidden Reason = "forbidden"
)

// Launch is one start of reanchor. A run has several when its conversation is resumed.
type Launch struct {
	ID string `json:"id"`
	// Run is the run that it began in. A launch that resumes an earlier run moves to that one.
	Run      string   `json:"run,omitempty"`
	Name     string   `json:"name,omitempty"`
	Agent    string   `json:"agent,omitempty"`
	Profile  string   `json:"profile,omitempty"`
	Command  []string `json:"command"`
	Dir      string   `json:"dir"`
	Headless bool     `json:"headless,omitempty"`
	Worktree string   `json:"worktree,omitempty"`
	// Plain is set for a session that has installed hooks and no host. Its Starter is the agent.
	Plain bool `json:"plain,omitempty"`
	// Starter is the process that set the launch up. It stands in for the host until there is one.
	Starter ProcessID `json:"starter,omitzero"`
	// Goal and Pins are the person's words from --goal and --pin.
	Goal string   `json:"goal,omitempty"`
	Pins []string `json:"pins,omitempty"`
	// Protected has the paths that the settings and the pins protect.
	Protected []Protection `json:"protected,omitempty"`
	// Config is the configuration, frozen so that the agent cannot loosen it.
	Config json.RawMessage `json:"config,omitempty"`
}

// Protection names paths that the agent must not change.
type Protection struct {
	// Pattern is a glob. It is absolute only for paths outside the launch's worktree.
	Pattern string `json:"pattern"`
	// Words are the pin or the sentence that forbids the change. They are empty for a setting.
	Words string `json:"words,omitempty"`
}

// Repository is a repository at one moment.
type Repository struct {
	Root   string   `json:"root"`
	Branch string   `json:"branch,omitempty"`
	Head   string   `json:"head,omitempty"`
	Dirty  []string `json:"dirty,omitempty"`
	// Marks has a digest of each dirty file's content, in the same order.
	Marks []string `json:"marks,omitempty"`
	// Known has a digest of each finding of `reanchor check` that was there before the run.
	Known []string `json:"known,omitempty"`
}

// ProcessID identifies a process permanently, which a pid cannot, because pids are reused.
type ProcessID struct {
	PID int `json:"pid"`
	// Start identifies the boot and the time at which the process began, in the system's own form.
	Start string `json:"start"`
}

// Process describes a process. Fields that the system does not report are empty.
type Process struct {
	ProcessID
	Parent int `json:"parent,omitempty"`
	// Ancestor is the nearest process above it that is listed with it, if that is not Parent.
	Ancestor int       `json:"ancestor,omitempty"`
	Command  string    `json:"command,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Dir      string    `json:"dir,omitempty"`
	Terminal string    `json:"terminal,omitempty"`
	Ports    []int     `json:"ports,omitempty"`
}
