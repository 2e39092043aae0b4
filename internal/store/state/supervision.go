package state

import (
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// Supervision is what the host has done to keep the run going.
type Supervision struct {
	Place Location `json:",omitzero"`
	// ExpectedReset is the reset that the next session begins with, because the host is restarting the agent.
	ExpectedReset protocol.Reason `json:",omitempty"`
	Wait          Cause           `json:",omitzero"`  // the wait in progress
	Ending        Cause           `json:",omitzero"`  // why reanchor ended the latest launch, if it did
	HooksOff      string          `json:",omitempty"` // the warning that the agent works without our hooks, until one runs
	Reviewing     bool            `json:",omitempty"` // the session is the reviewer's
	Refusal       Refusal         `json:",omitzero"`  // the session's latest, until the model replies
	Restarts      int             `json:",omitempty"`
	Rounds        int             `json:",omitempty"`
	Tokens        protocol.Tokens `json:",omitzero"` // Spent covers the whole run
}

// Refusal is an error of no known class, such as a 400 for a conversation that the API cannot accept.
type Refusal struct {
	Text string
	Time time.Time
}

// ClearIfBefore forgets a refusal that a reply has followed. A reply may be reported after a later refusal.
func (r *Refusal) ClearIfBefore(reply time.Time) {
	if r.Time.Before(reply) {
		*r = Refusal{}
	}
}

// Location is where the work is. Root is empty outside a repository, and Branch also on a detached HEAD.
type Location struct{ Dir, Root, Branch string }

func (l Location) Event() protocol.Event { return event.Placed(l.Dir, l.Root, l.Branch) }

// Cause is why a run waits or has ended.
type Cause struct {
	Reason protocol.Reason `json:"reason"`
	Text   string          `json:"text,omitempty"`
	Until  time.Time       `json:"until,omitzero"`
}

func (s *Supervision) apply(e *protocol.Event) {
	if e.Session != "" || e.Kind == protocol.Launched {
		s.HooksOff = ""
	}
	switch e.Kind {
	case protocol.Warned:
		if e.Reason == protocol.HooksOff {
			s.HooksOff = e.Text
		}
	case protocol.Launched:
		s.ExpectedReset, s.Wait, s.Ending, s.Reviewing = "", Cause{}, Cause{}, false
	case protocol.Placed:
		tree := treeOf(*e)
		s.Place = Location{e.Dir, tree.Root, tree.Branch}
	case protocol.Restarting:
		s.ExpectedReset, s.Wait = e.Reason, Cause{}
		if !event.IsNextRound(*e) {
			s.Restarts++
		}
	case protocol.TaskBegan, protocol.ReviewBegan:
		s.ExpectedReset, s.Reviewing = protocol.Fresh, e.Kind == protocol.ReviewBegan
	case protocol.ReviewEnded:
		s.Reviewing = false
	case protocol.Reset:
		if e.Subagent == "" {
			s.ExpectedReset = ""
		}
		if e.Subagent == "" && e.Reason != protocol.Resume && e.Reason != protocol.Restart {
			s.Refusal = Refusal{}
		}
	case protocol.Failed:
		if e.Subagent == "" && e.Reason == "" {
			s.Refusal = Refusal{text.Ends(e.Text, maxLastMessage), e.Time}
		}
	case protocol.Waiting:
		s.Wait = Cause{e.Reason, e.Text, e.Until}
	case protocol.WaitEnded:
		s.Wait = Cause{}
	case protocol.RoundEnded:
		s.Rounds++
	case protocol.Measured:
		s.Tokens.Spent += e.Tokens.Spent
		if e.Subagent == "" {
			s.Tokens.Context, s.Tokens.Window = e.Tokens.Context, e.Tokens.Window
			s.Refusal.ClearIfBefore(e.Time)
		}
	case protocol.Ended:
		s.Wait, s.Ending = Cause{}, Cause{Reason: e.Reason, Text: e.Text}
	}
}

// Phases is the progress of --tasks and --review.
type Phases struct {
	Task      Task       `json:",omitzero"` // the task in progress, if any
	TaskSince time.Time  `json:",omitzero"` // when it first began
	Passed    []Task     `json:",omitempty"`
	LeftOpen  []OpenTask `json:",omitempty"` // by --keep-going
	// UnverifiedKeys names the tasks that were open when Task began. While the launch lasts, a tick
	// in the checklist does not close them.
	UnverifiedKeys []string `json:",omitempty"`
	Review         *Review  `json:",omitempty"` // the latest review
}

// OpenTask is a task that was blocked or failed, and was passed over.
type OpenTask struct {
	Task
	Cause Cause
	// Checkpoint has its uncommitted changes to the files PutAside.
	Checkpoint int
	PutAside   []string
	Commits    int
	Time       time.Time
	// IsEarlier is set once a later launch has begun, which takes up every task that is still open.
	IsEarlier bool `json:",omitempty"`
}

// Blocker returns the agent's reasons for giving up, at its last stop and on the tasks that the launch left open.
func (s *State) Blocker() string {
	var reasons []string
	for _, task := range s.Phases.LeftOpen {
		if task.Cause.Reason == protocol.Blocked && !task.IsEarlier {
			reasons = append(reasons, "task "+task.Position+": "+task.Cause.Text)
		}
	}
	if s.Turn.Blocker != "" {
		reasons = append(reasons, s.Turn.Blocker)
	}
	return strings.Join(reasons, "; ")
}

// PutAsideQuestions returns the questions of the tasks that the launch has left open for an answer.
func (p Phases) PutAsideQuestions() string {
	var questions []string
	for _, task := range p.LeftOpen {
		if task.Cause.Reason == protocol.Question && !task.IsEarlier {
			questions = append(questions, "In task "+task.Position+": "+task.Cause.Text)
		}
	}
	return strings.Join(questions, "\n\n")
}

func (p *Phases) endTask(e protocol.Event) {
	switch e.Reason {
	case "":
	case protocol.Met:
		p.Passed = keepLast(append(p.Passed, p.Task), maxPassedTasks)
		p.LeftOpen = slices.DeleteFunc(p.LeftOpen, func(t OpenTask) bool { return t.Key == p.Task.Key })
	default:
		left := OpenTask{p.Task, Cause{Reason: e.Reason, Text: e.Text}, e.Checkpoint, e.Paths, event.TaskCommits(e), e.Time, false}
		p.LeftOpen = keepLast(append(p.LeftOpen, left), maxPassedTasks)
	}
	p.Task, p.UnverifiedKeys = Task{}, nil
}

// ReviewPending reports whether a review has begun and not finished.
func (p Phases) ReviewPending() bool { return p.Review != nil && !p.Review.Finished }

// Task is an item of the person's checklist. Its text approves nothing.
type Task struct {
	Key      string `json:"key"`
	File     string `json:"file"`
	Position string `json:"place"` // such as "2 of 3"
	Text     string `json:"text"`
}

func (t Task) Title() string {
	firstLine, _, _ := strings.Cut(t.Text, "\n")
	return firstLine
}

type Review struct {
	Author        string // the session that did the work
	Before, After Tree
	Finished      bool
	Findings      string // the reviewer's last message
}

// ChangedTree reports whether the files or HEAD are known to have changed during the review.
func (r Review) ChangedTree() bool {
	known := r.Before.Root != "" && r.After.Root != ""
	return known && (r.Before.Digest != r.After.Digest || r.Before.Head != r.After.Head)
}
