package brief

import (
	"time"

	"reanchor/internal/store/state"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// Facts is all that a brief says.
type Facts struct {
	Time time.Time `json:"time"`
	Run  string    `json:"run,omitempty"`
	// Reason is the reset that the brief answers, if any.
	Reason protocol.Reason `json:"reason,omitempty"`
	// Subagent is the reader, when that is not the main conversation.
	Subagent *state.Subagent `json:"-"`
	// WholeAt says where to read what was cut.
	WholeAt string `json:"-"`

	Goals    []string        `json:"goals,omitempty"`
	Pins     []string        `json:"pins,omitempty"`
	Messages []state.Message `json:"messages,omitempty"`
	Dropped  int             `json:"-"`
	Question string          `json:"unanswered_question,omitempty"`

	state.Notebook
	// Scratch is the reader's directory for throwaway files.
	Scratch string `json:"-"`
	// NoteCommand is how the reader adds to the notes.
	NoteCommand string `json:"-"`

	Phase
	Approvals
	probe.Activity
	Memory
	Failures  []state.Command `json:"failures,omitempty"`
	Checks    []Check         `json:"checks,omitempty"`
	Documents []Document      `json:"documents,omitempty"`

	Repositories []probe.Repository `json:"repositories"`
	// Problems are the repository probes that failed.
	Problems []string `json:"problems,omitempty"`
}

// Freshness says whether a check ran on the files as they are now.
type Freshness string

// The answers.
const (
	Current Freshness = "current"
	Stale   Freshness = "stale"
	Unknown Freshness = "unknown"
)

// Check is the latest result of one check.
type Check struct {
	state.Command
	Freshness Freshness `json:"freshness"`
}

// Document is a document or skill in use.
type Document struct {
	state.Document
	// Change is "changed" or "deleted" when the file is no longer what the agent read.
	Change string `json:"change,omitempty"`
}
