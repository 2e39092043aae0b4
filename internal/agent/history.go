package agent

import (
	"iter"
	"time"
)

// HistoryReader is a Dialect whose transcripts can be read as what was said and done.
type HistoryReader interface {
	// History yields the entries of one conversation, newest first. After an error it goes on with what it can still read.
	History(source HistorySource) iter.Seq2[Entry, error]
}

// HistorySource names one conversation.
type HistorySource struct {
	Path string
	// Session is the conversation's id, for an agent that keeps many in one file.
	Session string
}

// EntryKind says who wrote an entry, or what it did.
type EntryKind string

const (
	FromPerson   EntryKind = "person"  // a prompt, or words typed into a dialog
	FromMachine  EntryKind = "machine" // a prompt that no person wrote, such as a subagent's task
	FromAgent    EntryKind = "agent"   // a message of the model's
	ShellCall    EntryKind = "command" // Text is a shell command
	EditCall     EntryKind = "edit"    // Text is what was written to Paths, with what it replaced
	ReadCall     EntryKind = "read"    // Paths were read
	OtherCall    EntryKind = "tool"    // Text has the values of the arguments, one on each line
	SubagentCall EntryKind = "report"  // Text names a subagent's task, and Output is what it reported
	Summary      EntryKind = "summary" // a compaction; Text is empty if the transcript does not have its summary
)

// Entry is one message, or one tool call with its result.
type Entry struct {
	Kind EntryKind
	Time time.Time
	Text string

	// The rest describes a tool call. ID is the one that its hooks had, if the transcript shows it.
	ID, Tool string
	Dir      string
	Paths    []string // absolute
	Output   string
	Outcome  Outcome
	Exit     *int
}

// Outcome is how a tool call ended.
type Outcome string

const (
	NoResult  Outcome = "" // it was cut off, or still runs
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Refused   Outcome = "refused" // it never ran
)
