package agent

import (
	"iter"
	"strings"
	"time"

	"reanchor/internal/text"
	"reanchor/internal/text/rawjson"
)

// HistoryReader is a Dialect whose transcripts can be read as what was said and done.
type HistoryReader interface {
	// History yields the entries of one conversation, newest first. After an error it goes on with what it can still read.
	History(source HistorySource) iter.Seq2[Entry, error]
	// Subagents returns the conversations of the subagents that one conversation started, each with its id as Session.
	Subagents(source HistorySource) []HistorySource
}

// SharedHistory is a HistoryReader that keeps many conversations in one file.
type SharedHistory interface{ SharesHistoryFile() }

// SessionNamer is an Adapter whose agent tells its commands which conversation they belong to.
type SessionNamer interface {
	// SessionOfCommand returns the main conversation's id from a command's environment, or "".
	SessionOfCommand(env []string) string
}

// HistorySource names one conversation.
type HistorySource struct {
	Path string
	// Session is the conversation's id, for an agent that keeps many in one file.
	Session string
	// End is how many bytes of the file to read, or 0 for all.
	End int64
	// Others are transcripts that the caller reads itself. The reader does not follow a fork into one of them.
	Others []string

	// NeedsOutput, if set, says whether a call's Output is wanted. It sees the entry without its result.
	NeedsOutput func(call Entry) bool
	// SavedOutputs asks for the outputs that the agent moved to files of their own, in place of their previews.
	SavedOutputs bool
	// MayMatch, if set, lets the reader skip an entry without decoding it. It gets all that the entry's Text, Question,
	// Paths and Output are made from, as plain text or as JSON.
	MayMatch func(sources ...rawjson.Value) bool
}

// Skips reports whether the entry that would be made from the sources is not wanted.
func (s HistorySource) Skips(sources ...rawjson.Value) bool {
	return s.MayMatch != nil && !s.MayMatch(sources...)
}

func (s HistorySource) WantsOutput(call Entry) bool {
	return s.NeedsOutput == nil || s.NeedsOutput(call)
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
	SubagentCall EntryKind = "report"  // Text is a subagent's task, named by its first line; Output is what it reported
	Summary      EntryKind = "summary" // a compaction; Text is empty if the transcript does not have its summary
)

// Entry is one message, or one tool call with its result.
type Entry struct {
	Kind EntryKind
	Time time.Time
	Text string
	// InDialog is set for the person's words that answer a dialog. Question is what the dialog asked, if that is known.
	InDialog bool
	Question string

	// The rest describes a tool call. ID is the one that its hooks had, if the transcript shows it.
	ID, Tool string
	Dir      string
	Paths    []string // absolute
	Output   string
	Outcome  Outcome
	Exit     *int
	// Background is set for a call that returned while its work went on. A subagent's report is then an entry of its own.
	Background bool
	// ByPerson is set for a command that the person ran from the agent's prompt.
	ByPerson bool
	// Within is the ID of the script that made this call. That script is an entry too, and repeats the call and its output.
	Within string
}

// IsCall reports whether the entry is a tool call, and not a message.
func (e Entry) IsCall() bool {
	return e.Kind != FromPerson && e.Kind != FromMachine && e.Kind != FromAgent && e.Kind != Summary
}

// Clone returns an entry that shares no memory with the rows around it, for keeping many.
func (e Entry) Clone() Entry {
	for _, field := range []*string{&e.Text, &e.Question, &e.ID, &e.Tool, &e.Dir, &e.Output, &e.Within} {
		*field = strings.Clone(*field)
	}
	e.Paths = text.Map(e.Paths, strings.Clone)
	return e
}

// SetExit records a command's exit status, if it is known.
func (e *Entry) SetExit(status *int) {
	if status == nil {
		return
	}
	e.Exit, e.Outcome = status, Succeeded
	if *status != 0 {
		e.Outcome = Failed
	}
}

// Prompter returns the kind of a prompt.
func Prompter(byMachine bool) EntryKind {
	if byMachine {
		return FromMachine
	}
	return FromPerson
}

// Outcome is how a tool call ended.
type Outcome string

const (
	NoResult  Outcome = "" // it was cut off, or still runs
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Refused   Outcome = "refused" // it never ran
)
