package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/event"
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
	maxPassedTasks        = 200
	maxLastMessage        = 4000
	maxFindings           = 32 << 10
)

// State is everything that the journal knows about a run.
type State struct {
	Current
	Commands
	Conversation
	OtherConversations []Conversation `json:",omitempty"` // the person may go back to these
	Phases             Phases         `json:",omitzero"`

	Latest     protocol.Launch     `json:",omitzero"`
	LaunchIDs  []string            `json:",omitempty"`
	CommandOf  map[string][]string `json:",omitempty"` // each agent's latest command line
	StatedGoal string              `json:",omitempty"`
	Pins       []string            `json:",omitempty"`
	Turn       Turn
	LastReset  Reset `json:",omitzero"`

	Repositories []Tree             `json:",omitempty"` // each of Roots, as it was first found
	Seen         []protocol.Process `json:",omitempty"` // the details of Processes
	Ended        []EndedProcess     `json:",omitempty"` // since the last brief
	Services     []Service          `json:",omitempty"`
	Subagents    []Subagent         `json:",omitempty"`
	Warnings     []string           `json:",omitempty"` // of the latest launch
}

// Reset is the end of a main conversation's context.
type Reset struct {
	Reason protocol.Reason `json:"reason"`
	Time   time.Time       `json:"time"`
}

type EndedProcess struct {
	protocol.Process
	Exit *int `json:"exit,omitempty"`
}

// Service is something that a command started outside the process tree, such as a container.
type Service struct {
	Type    string    `json:"sort"`
	Name    string    `json:"name,omitempty"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
}

// Repository returns the repository at root as the run first found it, or an empty Tree.
func (s *State) Repository(root string) Tree {
	if i := slices.Index(s.Roots, root); i >= 0 {
		return s.Repositories[i]
	}
	return Tree{}
}

// Goals returns the active goals: the one given at launch, which /clear ends, and the agent's /goal.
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

// Said returns the person's words that still count, oldest first: the pins, the goals and their own messages. What
// was withdrawn, rewound or written by a machine is not among them.
func (s *State) Said() (said []Message) {
	for _, words := range slices.Concat(s.Pins, s.Goals()) {
		message := Message{Kind: protocol.GoalSet, Text: words}
		if words == s.Objective.Goal {
			message.Number = s.Objective.GoalNumber
		}
		said = append(said, message)
	}
	for _, message := range s.Objective.Messages {
		if message.Kind != protocol.Planned {
			said = append(said, message)
		}
	}
	slices.SortStableFunc(said, func(a, b Message) int { return a.Number - b.Number })
	return said
}

func (s *State) ActiveSubagents() []Subagent {
	return slices.DeleteFunc(slices.Clone(s.Subagents), func(a Subagent) bool { return a.MaybeEnded })
}

// AwaitsWork reports whether a check or a subagent runs in the background. Its end will wake the agent.
func (s *State) AwaitsWork() bool {
	isBackgroundCheck := func(c Command) bool { return c.Task != "" && (c.Meaning == protocol.Check || c.Rerun != "") }
	return len(s.ActiveSubagents()) > 0 || slices.ContainsFunc(s.Pending, isBackgroundCheck)
}

func (s *State) Apply(e protocol.Event) {
	if s.IsDuplicateReset(e) {
		return
	}
	s.Current.Apply(e)
	s.applyToCommands(e)
	s.applyToPhases(e)
	byReviewer := s.Supervision.Reviewing && s.Phases.Review != nil && e.Subagent == ""
	if byReviewer && e.Kind == protocol.TurnEnded {
		s.Phases.Review.Findings = text.Ends(e.Text, maxFindings)
		return // It is no part of the author's conversation.
	}
	// A subagent can also schedule a prompt for the main conversation, and take notes.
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
		s.Warnings = keepLast(appendUnique(s.Warnings, e.Text), maxWarnings)
	case protocol.RepositoryFound:
		if len(s.Repositories) < len(s.Roots) {
			s.Repositories = append(s.Repositories, treeOf(e))
		}
	case protocol.ProcessSeen, protocol.ProcessEnded:
		s.applyToProcesses(e)
	case protocol.ServiceStarted, protocol.ServiceStopped:
		s.applyToServices(e)
	case protocol.SubagentStarted, protocol.SubagentEnded:
		s.Subagents = keepLast(updateSubagents(s.Subagents, e), maxSubagents)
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
		s.Pins = appendUnique(s.Pins, pin)
	}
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
			// A new session has no /goal of its own, but what the person asked for still applies.
			s.StatedGoal, s.Objective.Goal, s.Objective.Cleared = strings.Join(s.Goals(), "\n\n"), "", false
		}
		if e.Reason == protocol.Clear {
			s.Conversation = Conversation{SessionID: s.SessionID, SessionDir: s.SessionDir, Objective: Objective{Cleared: true}}
			s.Failures = nil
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
		s.LastMessage = text.Ends(e.Text, maxLastMessage)
	case protocol.FileRead, protocol.SkillLoaded:
		s.addDocument(Document{Path: e.Path, Skill: e.Name, Digest: e.Digest})
	}
}

// switchSession makes a session the current one. A new session starts as a copy of the previous one,
// which is right for a fork and for a fresh round. After /clear, the Reset event empties it.
func (s *State) switchSession(session string) {
	if session == "" || session == s.SessionID {
		return
	}
	previous := s.Conversation
	known, found := removeFirst(&s.OtherConversations, func(c Conversation) bool { return c.SessionID == session })
	if found {
		s.Conversation = known
	} else {
		s.SessionID, s.Documents = session, slices.Clone(s.Documents)
		s.Objective.Messages, s.Objective.Scheduled = slices.Clone(s.Objective.Messages), slices.Clone(s.Objective.Scheduled)
		s.Notebook = Notebook{slices.Clone(s.Notebook.Notes), slices.Clone(s.Notebook.Todo)}
	}
	if previous.SessionID != "" {
		s.OtherConversations = keepLast(append(s.OtherConversations, previous), maxOtherConversations)
	}
}

func (s *State) addDocument(document Document) {
	earlier, _ := removeFirst(&s.Documents, func(d Document) bool {
		return d.Path == document.Path && (d.Path != "" || d.Skill == document.Skill)
	})
	document.Skill = cmp.Or(document.Skill, earlier.Skill)
	s.Documents = append(s.Documents, document)
	if len(s.Documents) > maxDocuments {
		// Drop a skill only if there is no plain document.
		i := max(slices.IndexFunc(s.Documents, func(d Document) bool { return d.Skill == "" }), 0)
		s.Documents = slices.Delete(s.Documents, i, i+1)
	}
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
	// The host and a hook may both report one end. Only the host knows the exit status.
	ended, reported := removeFirst(&s.Ended, func(p EndedProcess) bool { return p.ProcessID == e.Process.ProcessID })
	if seen {
		ended.Process = process
	} else if !reported {
		ended.Process = *e.Process
	}
	ended.Exit = cmp.Or(e.Exit, ended.Exit)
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

func (s *State) applyToPhases(e protocol.Event) {
	p := &s.Phases
	switch e.Kind {
	case protocol.TaskBegan:
		if e.ID != p.Task.Key {
			s.leaveTask()
		}
		p.Task, p.UnverifiedKeys, p.Review = Task{e.ID, e.Path, e.Name, e.Text}, event.OpenTaskKeys(e), nil
	case protocol.TaskEnded:
		if e.Reason == protocol.Met {
			p.Passed = keepLast(append(p.Passed, p.Task), maxPassedTasks)
		}
		p.Task, p.UnverifiedKeys = Task{}, nil
	case protocol.Ended:
		p.UnverifiedKeys = nil
	case protocol.ReviewBegan:
		review := Review{Author: s.Session, Before: treeOf(e)}
		if p.ReviewPending() {
			review.Author = p.Review.Author
			// Keep the first baseline only if the reviewer has changed files. Otherwise edits that
			// the person made between the two attempts would be blamed on the reviewer.
			if p.Review.ChangedTree() {
				review.Before = p.Review.Before
			}
		}
		p.Review = &review
	case protocol.ReviewEnded:
		if p.Review != nil {
			p.Review.After, p.Review.Finished = treeOf(e), e.Reason == protocol.Met
		}
	}
}

// leaveTask drops what would lead the next session back to the last task. It keeps the decisions.
func (s *State) leaveTask() {
	s.Failures, s.Documents, s.Objective.Question, s.Notebook.Todo = nil, nil, "", nil
	s.Notebook.Notes = slices.DeleteFunc(s.Notebook.Notes, func(n Note) bool { return n.Type == protocol.NoteNext && !n.ByPerson })
}
