package protocol

import (
	"encoding/json"
	"time"
)

// Version is the journal format that this release writes, and the newest that it reads.
const Version = 1

// Event is one line of a run's journal. Its Kind says which of the other fields are set.
type Event struct {
	// Version is the version of the format.
	Version int `json:"v"`
	// Time is when the event was recorded, in UTC.
	Time time.Time `json:"time"`
	// Kind is the type of event. It decides which other fields are set, and what they mean.
	Kind Kind `json:"kind"`
	// Session is the agent's id for the conversation.
	Session string `json:"session,omitempty"`
	// Subagent is the subagent's id. It is empty for the main conversation.
	Subagent string `json:"subagent,omitempty"`

	// ID is the id that the events of one command, tool call or task share.
	ID string `json:"id,omitempty"`
	// Parent is the id of a related session, message or call.
	Parent string `json:"parent,omitempty"`
	// Reason is a word from a fixed set, which qualifies the event.
	Reason Reason `json:"reason,omitempty"`
	// Name is a type, a status or a short name.
	Name string `json:"name,omitempty"`
	// Text is free text, with secrets masked.
	Text string `json:"text,omitempty"`
	// Path is the path of a file.
	Path string `json:"path,omitempty"`
	// Dir is the path of a directory.
	Dir string `json:"dir,omitempty"`
	// Digest is a hash of a file, a message or the files of a worktree.
	Digest string `json:"digest,omitempty"`
	// Exit is an exit status.
	Exit *int `json:"exit,omitempty"`
	// Count is a number whose meaning depends on the kind.
	Count int64 `json:"count,omitempty"`
	// Rerun is a command line that runs only the checks in a command.
	Rerun string `json:"rerun,omitempty"`
	// Result is what a check's output shows: `passed`, `failed`, or `missing` if its program, path or task was not
	// found.
	Result string `json:"result,omitempty"`

	// Tests is the number of tests that a check ran, if its runner printed that.
	Tests *int `json:"tests,omitempty"`

	// Checkpoint is the number of the checkpoint that holds the files as they were at that moment.
	Checkpoint int `json:"checkpoint,omitempty"`

	// Until is when a wait or a usage limit ends.
	Until time.Time `json:"until,omitzero"`
	// Tokens is the token use of a model request.
	Tokens Tokens `json:"tokens,omitzero"`

	// ReadOnly means that the command only reads, waits or runs checks.
	ReadOnly bool `json:"read_only,omitempty"`

	// Paths is the list of files that a call names for writing, with symbolic links resolved.
	Paths []string `json:"paths,omitempty"`
	// Steps is the list of steps that need approval, or that were approved.
	Steps []Step `json:"steps,omitempty"`
	// Effects is the list of a command's actions, with their results.
	Effects []Effect `json:"effects,omitempty"`
	// Launch is the launch that began.
	Launch *Launch `json:"launch,omitempty"`
	// Process is the process that the event is about.
	Process *Process `json:"process,omitempty"`
	// Repository is the state of the repository.
	Repository *Repository `json:"repository,omitempty"`
	// Judgement is the summary of a launch that has ended.
	Judgement *Judgement `json:"judgement,omitempty"`

	// Settings is the part of a repository's configuration that adds restrictions.
	Settings json.RawMessage `json:"settings,omitempty"`
}

// Kind says what an event records. Readers skip the kinds that they do not know.
type Kind string

// The launch and its processes.
const (
	// Launched means that reanchor was started. Launch has the details.
	Launched Kind = "launched"
	// AgentStarted means that the agent was started, as Process.
	AgentStarted Kind = "agent_started"
	// HostStarted means that the host was started, as Process.
	HostStarted Kind = "host_started"
	// AgentExited means that the agent exited. Exit is its status, or 128+n for signal n.
	AgentExited Kind = "agent_exited"
	// Ended means that the launch ended with the status Exit. If reanchor ended it, Reason and Text say why.
	Ended Kind = "ended"
	// Warned means that reanchor had a fault that did not stop the agent. Text describes it. Reason is HooksOff if the
	// agent is running without reanchor's hooks.
	Warned Kind = "warned"
)

// Sessions, subagents and resets.
const (
	// SessionStarted means that a session began in Dir. Path is its transcript, Parent is the session that it was forked
	// from, and Process runs its hooks.
	SessionStarted Kind = "session_started"
	// SessionMoved means that the session Parent continues in another Process, with no loss of context. Path is its new
	// transcript.
	SessionMoved Kind = "session_moved"
	// SessionSeen means that a profile found the session's id, which is in ID. Events that come from a profile have no
	// Session.
	SessionSeen Kind = "session_seen"
	// Compacting means that a compaction is about to start.
	Compacting Kind = "compacting"
	// Summarized means that the conversation now begins with a summary. Digest is the summary's hash, and ID is its
	// message id if that is known.
	Summarized Kind = "summarized"
	// SummaryWritten means that the agent wrote the summary for a compaction. Text lists the paths, names and numbers in
	// it.
	SummaryWritten Kind = "summary_written"
	// Reset means that the context was reset, so a brief is due. Reason says how.
	Reset Kind = "reset"
	// Briefed means that a brief was delivered. Count is its size in bytes, ID is its checksum, and Path is the file
	// with its uncut text.
	Briefed Kind = "briefed"
	// SubagentStarted means that a subagent started. Name is its type and Text is its task. The event is repeated if the
	// task becomes known later.
	SubagentStarted Kind = "subagent_started"
	// SubagentEnded means that a subagent finished.
	SubagentEnded Kind = "subagent_ended"
	// TurnEnded means that the agent stopped. Text is its last message, and Count is the number of background tasks
	// still running. If Reason is Blocked, Name says why.
	TurnEnded Kind = "turn_ended"
	// TranscriptRead means that reanchor has read the transcript Path up to byte Count.
	TranscriptRead Kind = "transcript_read"
	// HistoryFound means that the session is stored in the database Path, because the agent has no transcript file.
	HistoryFound Kind = "history_found"
	// Trimmed means that the agent dropped older tool results from its context, without a reset.
	Trimmed Kind = "trimmed"
	// WindowFound means that reanchor learned the size at which the agent compacts, which is Count tokens. Without a
	// Reason, that is a setting for the models whose name contains Name. Reason is Cleared if that setting was removed,
	// Compaction if the agent has just compacted at that size, and Capped if the model allows no more.
	WindowFound Kind = "window_found"
)

// Prompts, questions and goals.
const (
	// Prompted means that the prompt Text was submitted. Reason is Machine if no person wrote it.
	Prompted Kind = "prompted"
	// Transcribed means that the prompt Text appeared in the transcript. Reason is Machine if no person wrote it, and
	// Parent is its position in the conversation. A second event with the same Parent means that the conversation was
	// rewound to that position, and it may have no Text.
	Transcribed Kind = "transcribed"
	// Answered means that the user answered the question Name in a dialog, with Text. If Reason is Dialog or Refused,
	// the dialog asked for a permission, and Name is the command if that is known. Parent is the tool call, if only the
	// transcript showed the answer.
	Answered Kind = "answered"
	// Said means that the user replied to the agent's message Text, which no TurnEnded event contains.
	Said Kind = "said"
	// Assigned means that the lead of the agent's team sent it the message Text.
	Assigned Kind = "assigned"
	// Withdrawn means that the user took back the queued prompt Text.
	Withdrawn Kind = "withdrawn"
	// Scheduled means that the agent arranged to be sent Text later.
	Scheduled Kind = "scheduled"
	// Asked means that the agent asked a question in a dialog, or at a stop that a waiting message delayed. Text has the
	// questions and their options.
	Asked Kind = "asked"
	// Planned means that the user approved the plan Text.
	Planned Kind = "planned"
	// GoalSet means that Text became the goal.
	GoalSet Kind = "goal_set"
	// GoalEnded means that the goal ended. Reason is Met, Impossible or Cleared.
	GoalEnded Kind = "goal_ended"
	// PlanCarried means that the user approved the plan Text, and chose to have a new session carry it out.
	PlanCarried Kind = "plan_carried"
)

// Commands, files and processes.
const (
	// CommandStarted means that the command Text is about to run in Dir. Name is the part of it that stays the same when
	// it is run again. Reason is Check, Unproven or Probe. Steps and Effects are its actions. For a check, Digest is the
	// state of the files, and Rerun repeats the check from the run's directory. Checkpoint is set if the command can
	// discard or overwrite files.
	CommandStarted Kind = "command_started"
	// CommandEnded means that the command ID ended, with the output Text. If Exit is missing, a later event with the
	// same ID may supply it. Reason is Background if the command continues as the task Name, Refused if it never ran,
	// and Interrupted if it was cut off. Reason is Check or Probe if that turned out to be the meaning of its failure.
	// Result is set only if Exit does not show how its checks ended. Effects has the result of each action. Digest and
	// Checkpoint identify the files that a check ran on.
	CommandEnded Kind = "command_ended"
	// RepositoryFound means that the run entered Repository. Digest is the state of its files.
	RepositoryFound Kind = "repository_found"
	// FileRead means that the agent read the file Path, whose hash is Digest.
	FileRead Kind = "file_read"
	// FileEdited means that the agent edited the file Path. This ends the call ID.
	FileEdited Kind = "file_edited"
	// CallStarted means that a tool call that may change files began, other than a command. If Reason is Background, a
	// process that reanchor cannot follow may have been left running.
	CallStarted Kind = "call_started"
	// CallEnded means that the call ID returned.
	CallEnded Kind = "call_ended"
	// FilesChanged means that the run itself changed the dirty files of Repository. If Reason is Restored, it only
	// rewrote them as they were.
	FilesChanged Kind = "files_changed"
	// WorkedIn means that a call may change files in another worktree, Dir.
	WorkedIn Kind = "worked_in"
	// SkillLoaded means that the agent loaded the skill Name from Path. Digest is the file's hash.
	SkillLoaded Kind = "skill_loaded"
	// ProcessSeen means that reanchor found a Process that the agent started.
	ProcessSeen Kind = "process_seen"
	// ProcessEnded means that Process ended. Exit is set if it is known.
	ProcessEnded Kind = "process_ended"
	// ServiceStarted means that the command Text started something outside the process tree, such as a container. Name
	// is its type, and ID is its name.
	ServiceStarted Kind = "service_started"
	// ServiceStopped means that the service of type Name with the name ID was stopped.
	ServiceStopped Kind = "service_stopped"
)

// Approvals and held actions.
const (
	// Approved means that the user approved Steps until the next reset. Reason is Chat, Requested, Dialog or Terminal,
	// and Digest is the hash of the user's message. For Requested, Text has the words that asked for it, and Steps is
	// only an outline of them unless Name is `command`. If the approval came with a Sent event, Parent is that event's
	// ID, and resets do not end the approval until the agent has received it.
	Approved Kind = "approved"
	// Revoked means that the user withdrew the approval of Steps.
	Revoked Kind = "revoked"
	// Held means that the guard stopped the call ID, with the command Text, because of its Steps. Reason is Forbidden,
	// or Dialog if the user was asked. Name is `destructive` if the command discards or deletes something. In that case
	// Effects describes it, Count is the number of files with uncommitted work that it would destroy, and Paths lists
	// the first of them.
	Held Kind = "held"
	// Protected means that the paths matching Path became protected. Text is the user's sentence, and Digest is the hash
	// of its message, which is empty for a pin from `reanchor say`. Without Text, the rule comes from a SettingsFound
	// event.
	Protected Kind = "protected"
	// SettingsFound means that the agent began to work in another repository, Dir. That repository's Settings apply
	// until the next Launched event.
	SettingsFound Kind = "settings_found"
	// Damaged means that a line of the journal cannot be read. It may have been a reset. This event is never stored, and
	// its time is the zero time, in the year 1.
	Damaged Kind = "damaged"
)

// Turns and the gate. TurnBegan, TurnEnded and a Briefed between turns also have Repository, with the state of its
// files in Digest.
const (
	// TurnBegan means that the agent started work on a prompt.
	TurnBegan Kind = "turn_began"
	// ToolUsed means that the agent made its first tool call of the turn, or since a reset.
	ToolUsed Kind = "tool_used"
	// TurnInterrupted means that the user interrupted the turn.
	TurnInterrupted Kind = "turn_interrupted"
	// DiffSeen means that the agent saw the diff, in a command's output or in a brief.
	DiffSeen Kind = "diff_seen"
	// Verified means that reanchor ran the command Name, which took Count milliseconds and returned Exit. Digest is the
	// state of the files. Text is the output of a failure, and Checkpoint holds the files after a pass.
	Verified Kind = "verified"
	// SentBack means that the gate did not let the agent stop. Text gives the causes, and Paths lists the protected
	// files to restore.
	SentBack Kind = "sent_back"
	// FindingsShown means that the gate reported findings that it will not raise again. Digest lists their hashes,
	// separated by spaces.
	FindingsShown Kind = "findings_shown"
	// Incomplete means that the gate let the agent stop with unfinished work. Text says what remains, and Digest is the
	// state of the files.
	Incomplete Kind = "incomplete"
)

// Messages from reanchor to the agent.
const (
	// Posted means that the message Text was queued for the next hook that can deliver it. If Reason is Terminal, a
	// reset drops it.
	Posted Kind = "posted"
	// Delivered means that Count queued messages were delivered. ID is the number of the last one; without it, they were
	// the oldest.
	Delivered Kind = "delivered"
)

// Messages and approvals from another terminal.
const (
	// Sent means that the user sent the message Text, or an approval of Steps. Reason is Pinned for a pin. Name is the
	// agent's message that it replies to, if any.
	Sent Kind = "sent"
	// Received means that the agent was given the Sent event with this ID. If Reason is Cleared, it was revoked first.
	Received Kind = "received"
)

// The type of a Sent message.
const (
	// Pinned means that the message is a rule for the rest of the run.
	Pinned Reason = "pinned"
)

// Reason qualifies an event.
type Reason string

// What is known about the changes on disk.
const (
	// EveryCall means that the session's hooks report every tool call. It is used in a SessionStarted event.
	EveryCall Reason = "every_call"
	// Restored means that a call rewrote someone else's files as they were. It is used in a FilesChanged event.
	Restored Reason = "restored"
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
	// Check means that the status shows whether the code passes.
	Check Reason = "check"
	// Unproven means that the command ran a check but hid its status, as a pipe does.
	Unproven Reason = "unproven"
	// Probe means that the status is an answer, as with grep, and is never an error.
	Probe Reason = "probe"
)

// How a step was approved or stopped.
const (
	// Chat means that the user wrote an `approve` line, or said yes right after a hold.
	Chat Reason = "chat"
	// Requested means that the user asked for the step in their own words.
	Requested Reason = "requested"
	// Dialog means that the user was asked in a dialog.
	Dialog Reason = "dialog"
	// Terminal means that the user ran `reanchor approve`.
	Terminal Reason = "terminal"
	// Forbidden means that the `forbid` setting denies the step.
	Forbidden Reason = "forbidden"
)

// Launch is one start of reanchor. A run has several when its conversation is resumed.
type Launch struct {
	// ID is the launch's id.
	ID string `json:"id"`
	// Run is the run in which the launch began. If the agent resumes an earlier conversation, the launch moves to that
	// conversation's run.
	Run string `json:"run,omitempty"`
	// Name is the value of --name.
	Name string `json:"name,omitempty"`
	// Agent is the agent's name, if reanchor has built-in support for it.
	Agent string `json:"agent,omitempty"`
	// Profile is the name of the profile in use, if any.
	Profile string `json:"profile,omitempty"`
	// Command is the agent's command line.
	Command []string `json:"command"`
	// Dir is the working directory.
	Dir string `json:"dir"`
	// Headless means that the agent has no interactive screen.
	Headless bool `json:"headless,omitempty"`
	// Worktree is the root of the git worktree.
	Worktree string `json:"worktree,omitempty"`
	// Plain means that the session uses installed hooks, and has no host. Its Starter is then the agent.
	Plain bool `json:"plain,omitempty"`
	// Starter is the process that set up the launch.
	Starter ProcessID `json:"starter,omitzero"`
	// Goal is the value of --goal.
	Goal string `json:"goal,omitempty"`
	// Pins is the list of pinned rules.
	Pins []string `json:"pins,omitempty"`
	// Protected is the list of paths that the settings and the pins protect.
	Protected []Protection `json:"protected,omitempty"`
	// Config is the configuration as it was at launch. It is stored so that the agent cannot loosen it.
	Config json.RawMessage `json:"config,omitempty"`
}

// Protection names paths that the agent must not change.
type Protection struct {
	// Pattern is a glob. It is absolute only for paths outside the launch's worktree.
	Pattern string `json:"pattern"`
	// Words is the pin or the sentence that forbids the change. It is empty if a setting does.
	Words string `json:"words,omitempty"`
}

// Repository is a repository at one moment.
type Repository struct {
	// Root is the root of the worktree.
	Root string `json:"root"`
	// Branch is the current branch.
	Branch string `json:"branch,omitempty"`
	// Head is the hash of the current commit.
	Head string `json:"head,omitempty"`
	// Dirty is the list of files with uncommitted changes.
	Dirty []string `json:"dirty,omitempty"`
	// Marks is a hash of each of those files, in the same order.
	Marks []string `json:"marks,omitempty"`
	// Known is a hash of each finding of `reanchor check` that existed before the run.
	Known []string `json:"known,omitempty"`
}

// ProcessID identifies a process permanently, which a pid cannot, because pids are reused.
type ProcessID struct {
	// PID is the process id.
	PID int `json:"pid"`
	// Start is the system's own record of the boot and the time at which the process began.
	Start string `json:"start"`
}

// Process describes a process. Fields that the system does not report are empty.
type Process struct {
	ProcessID
	// Parent is the id of the parent process.
	Parent int `json:"parent,omitempty"`
	// Ancestor is the nearest ancestor that is also listed, if that is not Parent.
	Ancestor int `json:"ancestor,omitempty"`
	// Command is the command line.
	Command string `json:"command,omitempty"`
	// Started is when the process began.
	Started time.Time `json:"started,omitzero"`
	// Dir is its working directory.
	Dir string `json:"dir,omitempty"`
	// Terminal is its controlling terminal.
	Terminal string `json:"terminal,omitempty"`
	// Ports is the list of ports on which it listens.
	Ports []int `json:"ports,omitempty"`
}
