package state

import (
	"strings"

	"reanchor/protocol"
)

const (
	maxPassed   = 200
	maxFindings = 32 << 10
)

// Phases is how far --tasks and --review have come.
type Phases struct {
	// Task is the one in progress, if any.
	Task   Task   `json:",omitzero"`
	Passed []Task `json:",omitempty"`
	// UnverifiedKeys are the keys of the tasks that a tick does not close, while a launch is at work on one.
	UnverifiedKeys []string `json:",omitempty"`
	Review         *Review  `json:",omitempty"`
}

// Task is an item of the person's checklist. Its text approves nothing.
type Task struct {
	Key  string `json:"key"`
	File string `json:"file"`
	// Place reads "2 of 3".
	Place string `json:"place"`
	Text  string `json:"text"`
}

// Title is the task's first line.
func (t Task) Title() string {
	title, _, _ := strings.Cut(t.Text, "\n")
	return title
}

// Review is the latest review.
type Review struct {
	// Author is the session that did the work.
	Author        string
	Before, After Tree
	Finished      bool
	// Findings is the reviewer's last message.
	Findings string
}

// ChangedTree says whether the files or HEAD are known to have changed during the review.
func (r Review) ChangedTree() bool {
	return r.Before.Root != "" && r.After.Root != "" && (r.Before.Digest != r.After.Digest || r.Before.Head != r.After.Head)
}

func (n *Supervision) applyPhase(e protocol.Event) {
	switch e.Kind {
	case protocol.TaskBegan, protocol.ReviewBegan:
		n.Expected, n.Reviewing = protocol.Fresh, e.Kind == protocol.ReviewBegan
	case protocol.ReviewEnded, protocol.Launched:
		n.Reviewing = false
	}
}

// ReviewPending says whether a review has begun and not finished.
func (p Phases) ReviewPending() bool { return p.Review != nil && !p.Review.Finished }
