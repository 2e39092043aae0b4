package report

import (
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// The values of Question.Kind.
const (
	questionAsked    = "asked"
	questionOffered  = "offered" // the agent takes its work for done, and offers more
	questionBlocked  = "blocked"
	questionOpen     = "open_dialog"
	questionClosed   = "unanswered_dialog" // the agent was gone before anyone answered
	questionDeclined = "declined_dialog"
	questionNoted    = "noted" // the agent asked it or wrote it down, and went on
)

// Question is something that the agent wants from the person.
type Question struct {
	Kind string `json:"kind"`
	Text string `json:"text"` // the agent's words, with any options
}

// words returns what introduces the question: a heading for a report, and a label for `status` and `list`.
func (q Question) words() (heading, label string) {
	switch q.Kind {
	case questionOffered:
		return "The agent offers:", "offers"
	case questionBlocked:
		return "The agent is blocked, in its own words:", "blocked"
	case questionOpen:
		return "A dialog is open:", "dialog"
	case questionClosed:
		return "Nobody answered this dialog:", "dialog"
	case questionDeclined:
		return "reanchor declined this dialog, because nobody answered it:", "declined"
	case questionNoted:
		return "The agent raised this, and continued:", "noted"
	}
	return "The agent asks:", "asks"
}

func (q Question) lines() []string {
	return strings.Split(strings.TrimSpace(redact.Plain(q.Text)), "\n")
}

// withoutAnsweredDialog closes a dialog whose command has started. No hook reports a yes before that command ends.
func withoutAnsweredDialog(run probe.Run) probe.Run {
	s := *run.State
	if !s.Dialog.IsOpen || len(s.Open) == 0 {
		return run
	}
	if slices.ContainsFunc(ProcessesOf(run).Processes, func(p protocol.Process) bool { return p.Started.After(s.Dialog.Time) }) {
		s.Dialog, run.State = state.Dialog{}, &s
	}
	return run
}

// questionsOf returns what nobody has answered, the most pressing first.
func questionsOf(s *state.State, isLive bool) (all []Question) {
	add := func(kind, words string) {
		isRepeated := slices.ContainsFunc(all, func(q Question) bool { return oneLine(q.Text) == oneLine(words) })
		if strings.TrimSpace(words) != "" && !isRepeated {
			all = append(all, Question{kind, words})
		}
	}
	switch ending := s.Supervision.Ending; {
	case s.Objective.IsOffer && ending.Reason != protocol.Question:
		add(questionOffered, s.Objective.Question)
	case s.Objective.WentOn && ending.Reason != protocol.Question:
		add(questionNoted, s.Objective.Question)
	case s.Objective.Question != "":
		add(questionAsked, s.Objective.Question)
	case ending.Reason == protocol.Question && len(s.Unread) == 0: // It may have been asking.
		add(questionAsked, ending.Text)
	}
	add(questionAsked, s.Phases.PutAsideQuestions())
	add(questionBlocked, s.Blocker())
	add(questionBlocked, s.BlockedNote)
	dialog := joinLabel(s.Dialog.Name, s.Dialog.Text)
	switch {
	case s.Dialog.Text != "" && strings.Contains(s.Objective.Question, s.Dialog.Text): // It is the question above.
	case s.Dialog.Declined:
		add(questionDeclined, dialog)
	case s.Dialog.IsOpen && isLive:
		add(questionOpen, dialog)
	default:
		add(questionClosed, dialog)
	}
	for _, note := range notedQuestions(s) {
		if !strings.Contains(s.Blocker(), note.Text) {
			add(questionNoted, note.Text)
		}
	}
	return all
}

// notedQuestions returns the questions and blockers that the agent has noted since the person last wrote.
func notedQuestions(s *state.State) []state.Note {
	var lastMessage time.Time
	if messages := s.Objective.Messages; len(messages) > 0 {
		lastMessage = messages[len(messages)-1].Time
	}
	return slices.DeleteFunc(s.Notebook.OfType(protocol.NoteQuestion, protocol.NoteBlocked), func(note state.Note) bool {
		return note.ByPerson || note.Time.Before(lastMessage)
	})
}

// needsAnswer reports whether the work stands still until the person answers.
func needsAnswer(s *state.State, isLive bool) bool {
	stopsWork := func(q Question) bool { return q.Kind != questionNoted && q.Kind != questionOffered }
	isAnswered := s.HasUnreadReply() && (!isLive || !s.Dialog.IsOpen)
	if isAnswered || !slices.ContainsFunc(questionsOf(s, isLive), stopsWork) {
		return false
	}
	if isLive {
		return s.Dialog.IsOpen || !isAtWork(s)
	}
	return !personQuit(s)
}

// isAtWork reports whether a live agent is in a turn, or will go on with one after a wait.
func isAtWork(s *state.State) bool {
	if s.Supervision.Wait.Reason != "" {
		return true
	}
	continuedByItself := s.Working && !s.Turn.Deferred
	return (s.InTurn || continuedByItself) && !s.Turn.Interrupted
}

// personQuit reports whether the person left the agent's screen, and so saw what it had asked.
func personQuit(s *state.State) bool {
	return !s.Headless && (s.Supervision.Ending.Reason == protocol.Quit || s.Unsupervised)
}

const stoppedToAsk = "the agent stopped to wait for an answer"

// withOpenQuestion lowers the outcome of work that stopped at a question. Verified work stays verified.
func (f Final) withOpenQuestion(outcome, why string) (string, string) {
	if outcome == Unverified && f.Run.NeedsAnswer && !f.Run.Live() && f.Blocked == "" {
		return Incomplete, stoppedToAsk
	}
	return outcome, why
}

// answerLines says how the person can answer the run's questions.
func answerLines(run probe.Run, isLive bool) []line {
	s, id := run.State, run.Run.ID()
	switch {
	case isLive && s.Dialog.IsOpen && s.Objective.Question != "": // A message closes such a dialog.
		return suggest("to answer", SayCommand(id))
	case isLive && s.Dialog.IsOpen && run.Config.Unattended:
		return slices.Concat(
			suggest("to answer the dialog in the agent's terminal", runCommand("attach", id)),
			suggest("to send the agent a message", SayCommand(id)))
	case isLive && s.Dialog.IsOpen:
		return suggest("answer the dialog in the agent's terminal; to send it a message", SayCommand(id))
	case isLive && len(s.Phases.LeftOpen) > 0 && s.Objective.Question+s.Turn.Blocker+s.BlockedNote == "":
		return plain("that task was skipped; answer it once the run has ended, because a message now goes to the task in progress")
	case isLive:
		return suggest("to answer", SayCommand(id))
	}
	if obstacle := resumeObstacle(run); obstacle != "" {
		return plain("no answer can be sent: " + obstacle)
	}
	return slices.Concat(
		suggest("to answer and resume the run", ResumeWithAnswerCommand(id)),
		suggest("to leave an answer for a later resume", SayCommand(id)))
}

func (f Final) questionLines(now time.Time) (lines []line) {
	for _, q := range f.Questions {
		heading, _ := q.words()
		lines = slices.Concat(lines, plain(heading), indent(plain(q.lines()...)))
	}
	lines = append(lines, f.howToAnswer...)
	if earlier := f.dialogLines(now); len(earlier) > 0 {
		lines = slices.Concat(lines, plain("Dialogs that nobody answered:"), indent(plain(earlier...)))
	}
	return lines
}

// questionSummary returns the lines for the end of a run whose question nobody was there to read, or that has an unread input.
func (f Final) questionSummary() (lines []string) {
	if len(f.Unread) > 0 {
		lines = append(lines, "a message or approval of yours did not reach the agent; to deliver it, run `"+runCommand("resume", f.Run.ID)+"`")
	}
	if !f.Run.NeedsAnswer || f.isAttended {
		return lines
	}
	for _, q := range f.Questions {
		if q.Kind != questionNoted && q.Kind != questionBlocked { // The outcome has the blocker.
			heading, _ := q.words()
			lines = append(lines, heading)
			lines = append(lines, text.Map(q.lines(), func(line string) string { return "  " + line })...)
		}
	}
	return append(lines, inline(f.howToAnswer)...)
}
