package state

import (
	"slices"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	maxLaunches           = 64
	maxOtherConversations = 8
	maxDocuments          = 64
	maxEnded              = 64
	maxServices           = 32
	maxSubagents          = 64
	maxWarnings           = 8
	maxPassedTasks        = 200
	maxShownFindings      = 1000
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
	// ApprovedEdits has every approval of a change to a protected path.
	ApprovedEdits []protocol.Step `json:",omitempty"`
	// ShownFindings has the digests of the findings that the gate does not raise again.
	ShownFindings []string     `json:",omitempty"`
	LaunchPrompt  LaunchPrompt `json:",omitzero"`
	Turn          Turn
	Work          Work
	Dialog        Dialog `json:",omitzero"`
	LastReset     Reset  `json:",omitzero"`
	// CarriedPlan is set from the end of the session that made the plan until the start of the next.
	CarriedPlan string    `json:",omitempty"`
	BriefedAt   time.Time `json:",omitzero"` // of the main conversation

	Transcripts  []Transcript       `json:",omitempty"` // in the order in which they were found
	Repositories []Tree             `json:",omitempty"` // each of Roots, as it was first found
	Seen         []protocol.Process `json:",omitempty"` // the details of Processes
	Ended        []EndedProcess     `json:",omitempty"` // since the last brief
	SessionEnded time.Time          `json:",omitzero"`  // zero while a session runs
	Services     []Service          `json:",omitempty"`
	Subagents    []Subagent         `json:",omitempty"`
	Warnings     []string           `json:",omitempty"` // of the latest launch
}

// Repository returns the repository at root as the run first found it, or an empty Tree.
func (s *State) Repository(root string) Tree {
	if i := slices.Index(s.Roots, root); i >= 0 {
		return s.Repositories[i]
	}
	return Tree{}
}

// NeededCheckpoints returns those that the results of checks, or the tasks that were put aside, refer to.
func (s *State) NeededCheckpoints() []int {
	numbers := []int{s.LastPass}
	for _, check := range slices.Concat(s.Checks, s.Pending) {
		numbers = append(numbers, check.Checkpoint, check.LastPass)
	}
	for _, task := range s.Phases.LeftOpen {
		numbers = append(numbers, task.Checkpoint)
	}
	return numbers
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
	s.applyToWork(&e)
	if e.Kind == protocol.Received {
		s.applyReceived(&e)
	}
	s.Current.Apply(e)
	s.applyToCommands(&e)
	s.applySessionToProcesses(&e)
	s.applyToPhases(&e)
	s.applyToTranscripts(&e)
	s.Dialog.apply(&e)
	byReviewer := s.Supervision.Reviewing && s.Phases.Review != nil && e.Subagent == ""
	if byReviewer && e.Kind == protocol.TurnEnded {
		s.Phases.Review.Findings = text.Ends(e.Text, maxFindings)
		return // It is no part of the author's conversation.
	}
	// A subagent can also schedule a prompt for the main conversation, take notes, and ask the person for a permission.
	isPermission := e.Kind == protocol.Answered && e.Reason != ""
	if e.Subagent == "" || e.Kind == protocol.Scheduled || e.Kind == protocol.Noted || isPermission {
		s.applyToConversation(&e)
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
	case protocol.PlanCarried:
		s.CarriedPlan = e.Text
	case protocol.SessionStarted:
		s.CarriedPlan = ""
	case protocol.Prompted:
		s.placeLaunchPrompt(e)
	case protocol.Sent:
		s.applySent(&e)
	case protocol.AgentExited:
		s.Subagents = nil
	case protocol.Briefed:
		if e.Subagent == "" {
			s.BriefedAt = e.Time
		}
	case protocol.Approved:
		s.applyToApprovedEdits(e)
	case protocol.FindingsShown:
		s.ShownFindings = keepLast(append(s.ShownFindings, event.ShownDigests(e)...), maxShownFindings)
	case protocol.Warned:
		s.Warnings = keepLast(appendUnique(s.Warnings, e.Text), maxWarnings)
	case protocol.RepositoryFound:
		if len(s.Repositories) < len(s.Roots) {
			s.Repositories = append(s.Repositories, treeOf(e))
		}
	case protocol.ProcessSeen, protocol.ProcessEnded:
		s.applyToProcesses(&e)
	case protocol.ServiceStarted, protocol.ServiceStopped:
		s.applyToServices(&e)
	case protocol.SubagentStarted, protocol.SubagentEnded:
		s.Subagents = keepLast(updateSubagents(s.Subagents, e), maxSubagents)
	}
}

func (s *State) applyLaunch(launch protocol.Launch) {
	s.Latest, s.LaunchIDs = launch, keepLast(append(s.LaunchIDs, launch.ID), maxLaunches)
	s.Subagents, s.Warnings, s.LaunchPrompt = nil, nil, LaunchPrompt{IsPending: true}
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

func (s *State) applyToPhases(e *protocol.Event) {
	p := &s.Phases
	switch e.Kind {
	case protocol.TaskBegan:
		if e.ID != p.Task.Key {
			s.leaveTask()
			s.Since, p.TaskSince = e.Time, e.Time
		}
		p.Task, p.UnverifiedKeys, p.Review = Task{e.ID, e.Path, e.Name, e.Text}, event.OpenTaskKeys(*e), nil
	case protocol.TaskEnded:
		p.endTask(*e)
		s.Turn.Blocker = "" // It now belongs to that task.
	case protocol.Ended:
		p.UnverifiedKeys = nil
	case protocol.Launched:
		for i := range p.LeftOpen {
			p.LeftOpen[i].IsEarlier = true
		}
	case protocol.ReviewBegan:
		review := Review{Author: s.Session, Before: treeOf(*e)}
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
			p.Review.After, p.Review.Finished = treeOf(*e), e.Reason == protocol.Met
		}
	}
}

// leaveTask drops what would lead the next session back to the last task. It keeps the decisions.
func (s *State) leaveTask() {
	s.Failures, s.Documents, s.Objective.Question, s.Notebook.Todo = nil, nil, "", nil
	s.Notebook.Notes = slices.DeleteFunc(s.Notebook.Notes, func(n Note) bool { return n.Type == protocol.NoteNext && !n.ByPerson })
}
