package state

import (
	"strings"
	"time"

	"reanchor/protocol"
)

// Supervision is how the host has kept the run going.
type Supervision struct {
	Place Location `json:",omitzero"`
	// Expected is the reset that the next session begins with, because the host is restarting the agent.
	Expected protocol.Reason `json:",omitempty"`
	// Wait is the wait in progress, and Ending why reanchor ended the latest launch, if it did.
	Wait   Cause `json:",omitzero"`
	Ending Cause `json:",omitzero"`

	// Reviewing is set while the session is the review of the work.
	Reviewing bool `json:",omitempty"`

	Restarts int             `json:",omitempty"`
	Rounds   int             `json:",omitempty"`
	Tokens   protocol.Tokens `json:",omitzero"` // Spent is the whole run's
}

// Location is where the work is. Root and Branch are empty outside a repository, and Branch on a detached HEAD.
type Location struct {
	Dir, Root, Branch string
}

// Event is the record of the place.
func (p Location) Event() protocol.Event {
	e := protocol.Event{Kind: protocol.Placed, Dir: p.Dir}
	if p.Root != "" {
		e.Repository = &protocol.Repository{Root: p.Root, Branch: p.Branch}
	}
	return e
}

// Cause is why a run waits or has ended.
type Cause struct {
	Reason protocol.Reason `json:"reason"`
	Text   string          `json:"text,omitempty"`
	Until  time.Time       `json:"until,omitzero"`
}

func (n *Supervision) apply(e protocol.Event) {
	n.applyPhase(e)
	switch e.Kind {
	case protocol.Launched:
		n.Expected, n.Wait, n.Ending = "", Cause{}, Cause{}
	case protocol.Placed:
		tree := treeOf(e)
		n.Place = Location{e.Dir, tree.Root, tree.Branch}
	case protocol.Restarting:
		n.Expected, n.Wait = e.Reason, Cause{}
		if e.Name != protocol.NextRound {
			n.Restarts++
		}
	case protocol.Reset:
		if e.Subagent == "" {
			n.Expected = ""
		}
	case protocol.Waiting:
		n.Wait = Cause{e.Reason, e.Text, e.Until}
	case protocol.WaitEnded:
		n.Wait = Cause{}
	case protocol.RoundEnded:
		n.Rounds++
	case protocol.Measured:
		n.Tokens.Spent += e.Tokens.Spent
		if e.Subagent == "" {
			n.Tokens.Context, n.Tokens.Window = e.Tokens.Context, e.Tokens.Window
		}
	case protocol.Ended:
		n.Wait, n.Ending = Cause{}, Cause{Reason: e.Reason, Text: e.Text}
	}
}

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
