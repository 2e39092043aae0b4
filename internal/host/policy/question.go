package policy

import (
	"cmp"

	"reanchor/internal/host/notify"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/protocol"
)

// question is what the agent asked at its last stop. Any doubt withholds a nudge of ours. A round that the person has
// asked for, as with --until, is withheld only if the agent needs an answer.
type question struct {
	ask       english.Ask
	text      string
	isBlocked bool
}

func questionIn(lastMessage string) question {
	const shownOfDoubt = 300
	closing, ask := english.ClosingQuestion(lastMessage)
	q := question{ask: ask}
	if q.mayWait() {
		q.text = cmp.Or(closing, text.Tail(lastMessage, shownOfDoubt))
	}
	return q
}

func (q question) mayWait() bool     { return q.ask != english.AsksNothing }
func (q question) isCertain() bool   { return q.ask >= english.Offers }
func (q question) needsAnswer() bool { return q.ask == english.Asks }

func (q question) notice() Decision { return Decision{Notices: []notify.Event{QuestionNotice(q.text)}} }

func (q question) end(status int) Decision { return endAsFailed(status, protocol.Question, q.text) }

func QuestionNotice(question string) notify.Event {
	return notify.Event{Kind: notify.WaitingForApproval, Text: "the agent asks: " + question, Question: question}
}

func (s *State) applyToQuestion(e protocol.Event) {
	h := &s.history
	switch e.Kind {
	case protocol.TurnEnded:
		h.question = questionIn(e.Text)
		h.question.isBlocked = event.Blocker(e) != ""
		if s.turn.PursuingGoal && h.question.needsAnswer() && !h.goalQuestionReported {
			s.process.goalQuestion = h.question
		}
	case protocol.Prompted, protocol.TurnBegan, protocol.Received:
		h.question = question{}
		h.goalQuestionReported = h.goalQuestionReported && event.ByMachine(e)
	}
}

// reportGoalQuestion speaks up at once, because the agent's own /goal may push it on. It then stays silent until the
// person has written, since each further turn may repeat the question.
func (s *State) reportGoalQuestion(Observation) Decision {
	asked := s.process.goalQuestion
	if !asked.needsAnswer() {
		return Decision{}
	}
	s.process.goalQuestion, s.history.goalQuestionReported = question{}, true
	return asked.notice()
}

// phaseAwaitsAnswer reports whether a task must stay open, whatever its check says, or a review must not take over the screen.
func (s *State) phaseAwaitsAnswer() bool {
	return s.history.question.needsAnswer() && !s.history.reviewing && (s.Tasks != "" || s.Review && !s.Headless)
}
