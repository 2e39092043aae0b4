package state

import (
	"slices"
	"strings"
	"time"

	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	maxLaunches           = 64
	maxOtherConversations = 8
	maxDocuments          = 64
	maxEnded              = 16
	maxServices           = 32
	maxSubagents          = 64
	maxWarnings           = 8
	maxMessage            = 4000
)

// State is all that the journal knows of a run.
type State struct {
	Current
	Commands
	Conversation
	Phases Phases `json:",omitzero"`
	// OtherConversations are the run's earlier conversations, which the person may go back to.
	OtherConversations []Conversation `json:",omitempty"`

	Latest    protocol.Launch `json:",omitzero"`
	LaunchIDs []string        `json:",omitempty"`
	// CommandOf has the latest command line of each agent that the run has had.
	CommandOf  map[string][]string `json:",omitempty"`
	StatedGoal string              `json:",omitempty"`
	Pins       []string            `json:",omitempty"`
	Turn       Turn
	LastReset  Reset `json:",omitzero"`

	Repositories []Tree             `json:",omitempty"`
	Seen         []protocol.Process `json:",omitempty"` // the details of Now.Processes
	Ended        []EndedProcess     `json:",omitempty"` // since the last brief
	Services     []Service          `json:",omitempty"`
	Subagents    []Subagent         `json:",omitempty"` // still at work
	Warnings     []string           `json:",omitempty"` // of the latest launch
}

// Conversation is what belongs to one session, and does not outlive /clear.
type Conversation struct {
	SessionID  string `json:",omitempty"` // the session
	SessionDir string `json:",omitempty"` // where it began, which the agent's own flags may choose
	Objective  Objective
	Notebook   Notebook   `json:",omitzero"`
	Documents  []Document `json:",omitempty"` // least recently read first
	// LastGoal is the latest /goal, and GoalOutcome how it ended, if it has.
	LastGoal    string          `json:",omitempty"`
	GoalOutcome protocol.Reason `json:",omitempty"`
	LastMessage string          `json:",omitempty"`
}

// Reset is the end of a main conversation's context.
type Reset struct {
	Reason protocol.Reason `json:"reason"`
	Time   time.Time       `json:"time"`
}

// Document is a document or a skill that the agent read.
type Document struct {
	Path   string `json:"path,omitempty"`
	Skill  string `json:"skill,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// Apply folds in one event.
func (s *State) Apply(e protocol.Event) {
	if s.IsDuplicateReset(e) {
		return
	}
	s.Current.Apply(e)
	s.applyToCommands(e)
	if s.applyToPhases(e) {
		return
	}
	// A subagent too can arrange for the main conversation to be sent a prompt, and take notes.
	if e.Subagent == "" || e.Kind == protocol.Scheduled || e.Kind == protocol.Noted {
		s.applyToConversation(e)
	}
	for i := range s.Subagents {
		a := &s.Subagents[i]
		a.MaybeEnded = (a.MaybeEnded || e.Kind == protocol.TurnInterrupted) && e.Subagent != a.ID
	}
	switch e.Kind {
	case protocol.Launched:
		if e.Launch != nil {
			s.applyLaunch(*e.Launch)
		}
	case protocol.AgentExited:
		s.Subagents = nil
	case protocol.Warned:
		if !slices.Contains(s.Warnings, e.Text) {
			s.Warnings = keepLast(append(s.Warnings, e.Text), maxWarnings)
		}
	case protocol.RepositoryFound:
		if len(s.Repositories) < len(s.Roots) {
			s.Repositories = append(s.Repositories, treeOf(e))
		}
	case protocol.ProcessSeen, protocol.ProcessEnded:
		s.applyToProcesses(e)
	case protocol.ServiceStarted, protocol.ServiceStopped:
		s.applyToServices(e)
	case protocol.SubagentStarted, protocol.SubagentEnded:
		s.applyToSubagents(e)
	}
}

func (s *State) applyLaunch(launch protocol.Launch) {
	s.Latest, s.LaunchIDs = launch, keepLast(append(s.LaunchIDs, launch.ID), maxLaunches)
	s.Subagents, s.Warnings = nil, nil
	if s.CommandOf == nil {
		s.CommandOf = map[string][]string{}
	}
	s.CommandOf[launch.Agent] = launch.Command
	if launch.Goal != "" {
		s.StatedGoal, s.Objective.Cleared = launch.Goal, false
	}
	for _, pin := range launch.Pins {
		if !slices.Contains(s.Pins, pin) {
			s.Pins = append(s.Pins, pin)
		}
	}
}

// Repository is how the run first found the repository at root. It is empty if it never did.
func (s *State) Repository(root string) Tree {
	if i := slices.Index(s.Roots, root); i >= 0 {
		return s.Repositories[i]
	}
	return Tree{}
}

// Goals are the goals in force: the one given at launch, which /clear ends, and the agent's /goal.
func (s *State) Goals() []string {
	var goals []string
	if s.StatedGoal != "" && !s.Objective.Cleared {
		goals = append(goals, s.StatedGoal)
	}
	if goal := s.Objective.Goal; goal != "" && !strings.Contains(strings.Join(goals, ""), goal) {
		goals = append(goals, goal)
	}
	return goals
}

// InProgress is the person's words that are in force: goals, pins and the request in progress.
func (s *State) InProgress() []string {
	words := slices.Concat(s.Goals(), s.Pins)
	for _, message := range s.Objective.Messages {
		if !message.Done {
			words = append(words, message.Text)
		}
	}
	return words
}

// HasMessage says whether the words with that digest are still part of the objective.
func (s *State) HasMessage(digest string) bool {
	return MessageDigest(s.Objective.Goal) == digest ||
		slices.ContainsFunc(s.Objective.Messages, func(m Message) bool { return MessageDigest(m.Text) == digest })
}

func (s *State) applyToConversation(e protocol.Event) {
	s.switchSession(e.Session)
	s.Objective.apply(e)
	s.Turn.apply(e)
	s.Notebook.apply(e)
	switch e.Kind {
	case protocol.Reset:
		s.LastReset = Reset{e.Reason, e.Time}
		s.Turn.JustCompacted = e.Reason == protocol.Compaction && s.InTurn
		if e.Reason == protocol.Fresh && s.Objective.Goal != "" {
			// A new session has no /goal of its own, but the person's words stand.
			s.StatedGoal, s.Objective.Goal, s.Objective.Cleared = strings.Join(s.Goals(), "\n\n"), "", false
		}
		if e.Reason == protocol.Clear {
			s.Conversation, s.Failures = Conversation{SessionID: s.SessionID, SessionDir: s.SessionDir, Objective: Objective{Cleared: true}}, nil
		}
	case protocol.SessionStarted:
		s.SessionDir = e.Dir
	case protocol.GoalSet:
		s.LastGoal, s.GoalOutcome = e.Text, ""
	case protocol.GoalEnded:
		s.GoalOutcome = e.Reason
	case protocol.Briefed:
		s.Ended, s.CutOff, s.Finished = nil, nil, nil
	case protocol.TurnEnded:
		s.LastMessage = text.Ends(e.Text, maxMessage)
	case protocol.FileRead, protocol.SkillLoaded:
		s.addDocument(Document{Path: e.Path, Skill: e.Name, Digest: e.Digest})
	}
}

// switchSession makes a session the current one. A new session starts as a copy of the one before it,
// which is right for a fork and a fresh round; /clear then empties it.
func (s *State) switchSession(session string) {
	if session == "" || session == s.SessionID {
		return
	}
	left := s.Conversation
	if back, found := removeFirst(&s.OtherConversations, func(c Conversation) bool { return c.SessionID == session }); found {
		s.Conversation = back
	} else {
		s.SessionID, s.Objective, s.Documents = session, left.Objective.clone(), slices.Clone(left.Documents)
		s.Notebook = left.Notebook.clone()
	}
	if left.SessionID != "" {
		s.OtherConversations = keepLast(append(s.OtherConversations, left), maxOtherConversations)
	}
}

func (s *State) addDocument(document Document) {
	earlier, _ := removeFirst(&s.Documents, func(d Document) bool {
		return d.Path == document.Path && (d.Path != "" || d.Skill == document.Skill)
	})
	if document.Skill == "" {
		document.Skill = earlier.Skill
	}
	s.Documents = append(s.Documents, document)
	if len(s.Documents) > maxDocuments {
		// Documents go before skills.
		i := max(slices.IndexFunc(s.Documents, func(d Document) bool { return d.Skill == "" }), 0)
		s.Documents = slices.Delete(s.Documents, i, i+1)
	}
}

// EndedProcess is a process that is gone.
type EndedProcess struct {
	protocol.Process
	Exit *int `json:"exit,omitempty"`
}

// Service is something that a command started outside the process tree.
type Service struct {
	Type    string    `json:"sort"`
	Name    string    `json:"name,omitempty"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
}

func (s *State) applyToProcesses(e protocol.Event) {
	if e.Process == nil {
		return
	}
	process, seen := removeFirst(&s.Seen, func(p protocol.Process) bool { return p.ProcessID == e.Process.ProcessID })
	if e.Kind == protocol.ProcessSeen {
		s.Seen = keepLast(append(s.Seen, *e.Process), MaxProcesses)
		return
	}
	// The host and a hook may both report one end; only the host knows the status.
	ended, again := removeFirst(&s.Ended, func(p EndedProcess) bool { return p.ProcessID == e.Process.ProcessID })
	switch {
	case seen:
		ended.Process = process
	case !again:
		ended.Process = *e.Process
	}
	if e.Exit != nil {
		ended.Exit = e.Exit
	}
	if ended.Command != "" {
		s.Ended = keepLast(append(s.Ended, ended), maxEnded)
	}
}

func (s *State) applyToServices(e protocol.Event) {
	stopsAll := e.Kind == protocol.ServiceStopped && e.ID == ""
	s.Services = slices.DeleteFunc(s.Services, func(service Service) bool {
		return service.Type == e.Name && (stopsAll || e.ID != "" && service.Name == e.ID)
	})
	if e.Kind == protocol.ServiceStarted {
		s.Services = keepLast(append(s.Services, Service{e.Name, e.ID, text.Short(e.Text, maxCommand), e.Time}), maxServices)
	}
}

// Subagent is a subagent at work.
type Subagent struct {
	ID   string `json:"id"`
	Type string `json:"type,omitempty"`
	Task string `json:"task,omitempty"`
	// MaybeEnded is set from an interruption, which ends a subagent without a word, until it is heard from.
	MaybeEnded bool      `json:"in_doubt,omitempty"`
	Started    time.Time `json:"started"`
}

// ActiveSubagents lists the subagents that are still at work.
func (s *State) ActiveSubagents() []Subagent {
	return slices.DeleteFunc(slices.Clone(s.Subagents), func(a Subagent) bool { return a.MaybeEnded })
}

// AwaitsWork says whether a check or a subagent is at work in the background, whose end will wake the agent.
func (s *State) AwaitsWork() bool {
	return len(s.ActiveSubagents()) > 0 || slices.ContainsFunc(s.Pending, func(c Command) bool { return c.Task != "" && c.Meaning == protocol.Check })
}

func (s *State) applyToSubagents(e protocol.Event) {
	subagent, found := removeFirst(&s.Subagents, func(a Subagent) bool { return a.ID == e.Subagent })
	if e.Kind == protocol.SubagentEnded {
		return
	}
	if !found {
		subagent = Subagent{ID: e.Subagent, Started: e.Time}
	}
	if e.Name != "" {
		subagent.Type = e.Name
	}
	if e.Text != "" {
		subagent.Task = e.Text
	}
	s.Subagents = keepLast(append(s.Subagents, subagent), maxSubagents)
}

// applyToPhases says whether the event is the reviewer's, and no part of the author's conversation.
func (s *State) applyToPhases(e protocol.Event) (taken bool) {
	p := &s.Phases
	switch e.Kind {
	case protocol.TaskBegan:
		if e.ID != p.Task.Key {
			s.leaveTask()
		}
		p.Task, p.UnverifiedKeys, p.Review = Task{e.ID, e.Path, e.Name, e.Text}, strings.Fields(e.Digest), nil
	case protocol.TaskEnded:
		if e.Reason == protocol.Met {
			p.Passed = keepLast(append(p.Passed, p.Task), maxPassed)
		}
		p.Task, p.UnverifiedKeys = Task{}, nil
	case protocol.Ended:
		p.UnverifiedKeys = nil
	case protocol.ReviewBegan:
		begun := Review{Author: s.Session, Before: treeOf(e)}
		if p.ReviewPending() {
			begun.Author = p.Review.Author
		}
		if p.ReviewPending() && p.Review.ChangedTree() {
			begun.Before = p.Review.Before // Otherwise the person's edits in between would pass for the reviewer's.
		}
		p.Review = &begun
	case protocol.ReviewEnded:
		if p.Review != nil {
			p.Review.After, p.Review.Finished = treeOf(e), e.Reason == protocol.Met
		}
	case protocol.TurnEnded:
		taken = s.Supervision.Reviewing && e.Subagent == "" && p.Review != nil
		if taken {
			p.Review.Findings = text.Ends(e.Text, maxFindings)
		}
	}
	return taken
}

// leaveTask drops what would lead the next session back to the last task. Decisions still hold.
func (s *State) leaveTask() {
	s.Failures, s.Documents, s.Objective.Question, s.Notebook.Todo = nil, nil, "", nil
	s.Notebook.Notes = slices.DeleteFunc(s.Notebook.Notes, func(n Note) bool { return n.Type == protocol.NoteNext && !n.ByPerson })
}
