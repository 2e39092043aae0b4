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
	Failures  []state.Command     `json:"failures,omitempty"`
	Checks    []probe.CheckStatus `json:"checks,omitempty"`
	Documents []probe.Document    `json:"documents,omitempty"`

	Repositories []probe.Repository `json:"repositories"`
	// Problems are the repository probes that failed.
	Problems []string `json:"problems,omitempty"`
}
