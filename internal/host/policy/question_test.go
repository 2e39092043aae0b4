package policy

import (
	"testing"
	"time"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

const (
	needsAnswer = "Which database should I use?\n\nA) Postgres, which needs a server\nB) SQLite\n\nI lean towards B."
	willWait    = "The migration drops a column. Please confirm before I go on. I'll wait."
	offersMore  = "Done, and all tests pass. Want me to also add a changelog entry?"
)

func stopWith(message string) protocol.Event { return event.TurnEnded(message, 0) }

func TestAScreenThatAsksIsLeftToWait(t *testing.T) {
	for name, c := range map[string]struct {
		flags  []string
		events []protocol.Event
	}{
		"plain":       {},
		"with a goal": {events: event.List(goal)},
		"a task":      {flags: []string{"--tasks=t.md", "--until=true"}},
		"a review":    {flags: []string{"--review"}},
	} {
		for _, message := range []string{needsAnswer, willWait} {
			t.Run(name, func(t *testing.T) {
				s := simulate(t, false, append(c.flags, "--unattended")...)
				s.apply(append(c.events, stopWith(message))...)
				s.want(s.advance(2*time.Hour), "0: waiting_for_approval")
			})
		}
	}
}

func TestAGoalThatMayBeAskingIsNotNudged(t *testing.T) {
	s := simulate(t, false)
	s.apply(goal, stopWith(offersMore))
	s.want(s.advance(time.Hour), "5: waiting_for_approval")
}

func TestAGoalThatRepeatsItsQuestionIsReportedOnce(t *testing.T) {
	s := simulate(t, false)
	s.apply(goal, stopWith(needsAnswer))
	s.want(s.advance(time.Minute), "0: waiting_for_approval")
	s.apply(protocol.Event{Kind: protocol.TurnBegan, Reason: protocol.Machine}, stopWith(needsAnswer))
	s.want(s.advance(time.Minute))
	s.apply(event.Received("input0"), stopWith(willWait))
	s.want(s.advance(time.Minute), "0: waiting_for_approval")
}

func TestARoundThatEndsOnAQuestion(t *testing.T) {
	for name, c := range map[string]struct {
		message  string
		headless bool
		exit     int
		want     string
	}{
		"headless":         {message: needsAnswer, headless: true, exit: 1, want: " end 123"},
		"on a screen":      {message: willWait, exit: 1, want: " waiting_for_approval"},
		"the check passes": {message: needsAnswer, headless: true, want: " end 0"},
		"only an offer":    {message: offersMore, headless: true, exit: 1, want: " restart"},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, c.headless, "--unattended", "--until=make")
			s.apply(stopWith(c.message))
			s.want([]string{describe(s.Checked(event.Verified("make", "", "b", c.exit), "", !c.headless, s.observe()))}, c.want)
		})
	}
}

func TestAHeadlessAgentThatAsksIsNotStartedAgain(t *testing.T) {
	s := simulate(t, true)
	s.apply(goal, stopWith(willWait))
	if d := s.Exited(0, s.observe()); d.Op != End || d.Status != ExitUnmet || d.Reason != protocol.Question {
		t.Errorf("got %+v, want an end for the question", d)
	}
}

func TestAScreenThatCrashesWhileItAsksGetsNoPrompt(t *testing.T) {
	s := simulate(t, false, "--unattended", "--until=make")
	s.apply(stopWith(needsAnswer))
	if d := s.Exited(137, s.observe()); d.Op != Restart || d.Prompt != "" {
		t.Errorf("got %+v, want a restart without a prompt", d)
	}
}
