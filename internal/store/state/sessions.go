package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reanchor/internal/text"
	"reanchor/protocol"
)

// Conversation is what belongs to one session. /clear empties it.
type Conversation struct {
	SessionID   string `json:",omitempty"`
	SessionDir  string `json:",omitempty"` // where it began, which the agent's own flags may choose
	Objective   Objective
	Notebook    Notebook
	Documents   []Document      `json:",omitempty"` // least recently read first
	LastGoal    string          `json:",omitempty"` // the latest /goal
	GoalOutcome protocol.Reason `json:",omitempty"` // how it ended, if it has
	LastMessage string          `json:",omitempty"`
	// Since is when the conversation was cleared, or took up its task. What the agent did before is no part of it.
	Since time.Time `json:",omitzero"`
	// Ancestors are the sessions that it was forked from or has taken over from, oldest first.
	Ancestors []string `json:",omitempty"`
	// SummaryDetails is the Text of SummaryWritten, from that event until the brief.
	SummaryDetails string `json:",omitempty"`
}

// Document is a document or a skill that the agent read.
type Document struct {
	Path   string `json:"path,omitempty"`
	Skill  string `json:"skill,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// Reset is the end of a main conversation's context.
type Reset struct {
	Reason protocol.Reason `json:"reason"`
	Time   time.Time       `json:"time"`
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

// Said returns the person's words that still count, oldest first: the pins, the goals and their own messages, read or
// not. What was withdrawn, rewound or written by a machine is not among them.
func (s *State) Said() (said []Message) {
	for _, words := range slices.Concat(s.Pins, s.Goals()) {
		message := Message{Kind: protocol.GoalSet, Text: words}
		if words == s.Objective.Goal {
			message.Number = s.Objective.GoalNumber
		}
		said = append(said, message)
	}
	for _, message := range slices.Concat(s.Objective.Messages, s.unreadMessages()) {
		if message.Kind != protocol.Planned {
			said = append(said, message)
		}
	}
	slices.SortStableFunc(said, func(a, b Message) int { return a.Number - b.Number })
	return said
}

// WasPrompt reports whether the person's words include a prompt. An agent joins its standard input to that with a line break.
func (s *State) WasPrompt(prompt string) bool {
	return slices.ContainsFunc(s.Said(), func(m Message) bool { return strings.Contains("\n"+m.Text+"\n", "\n"+prompt+"\n") })
}

func (s *State) applyToConversation(e *protocol.Event) {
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
			s.Conversation = Conversation{SessionID: s.SessionID, SessionDir: s.SessionDir, Since: e.Time, Objective: Objective{Cleared: true}}
			s.Failures = nil
		}
	case protocol.SessionStarted:
		s.SessionDir = e.Dir
	case protocol.GoalSet:
		s.LastGoal, s.GoalOutcome = e.Text, ""
	case protocol.GoalEnded:
		s.GoalOutcome = e.Reason
	case protocol.SummaryWritten:
		s.SummaryDetails = e.Text
	case protocol.Compacting:
		s.SummaryDetails = ""
	case protocol.Briefed:
		s.SummaryDetails = ""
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
		if s.SessionID != "" {
			s.Ancestors = keepLast(append(slices.Clip(s.Ancestors), s.SessionID), maxOtherConversations)
		}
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
