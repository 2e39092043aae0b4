package policy

import (
	"fmt"
	"testing"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

func (s *simulation) say() {
	s.unread = append(s.unread, state.Input{ID: fmt.Sprint("input", len(s.unread)), Text: "use net/url"})
}

func TestWhichAgentsAreWokenForAnInput(t *testing.T) {
	permission, asked := event.DialogOpened("", "Bash", "rm a"), event.Asked("Which database?")
	for name, c := range map[string]struct {
		flags  []string
		events []protocol.Event
		want   []string
	}{
		"in a turn":                   {},
		"idle":                        {events: event.List(stop), want: []string{"0: wake"}},
		"compacting":                  {events: event.List(stop, event.Of(protocol.Compacting))},
		"interrupted":                 {events: event.List(event.Of(protocol.TurnInterrupted)), want: []string{"0: wake"}},
		"after a refused request":     {events: event.List(failed("")), want: []string{"0: wake"}},
		"waiting for a limit":         {events: event.List(failed(protocol.Limit)), want: []string{"0: limit waiting_for_limit"}},
		"a /goal that awaits a build": {events: event.List(goal, event.TurnEnded("", 1)), want: []string{"0: wake"}},
		"a question in a dialog":      {events: event.List(asked, reply, permission), want: []string{"0: escape", "0: wake"}},
		"a permission, attended":      {events: event.List(permission)},
		"a permission, unattended":    {flags: []string{"--unattended"}, events: event.List(permission), want: []string{"0: escape", "0: wake"}},
		"a question, with an --until": {flags: []string{"--unattended", "--until=false"}, events: event.List(stopWith(needsAnswer)), want: []string{"0: wake"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, false, c.flags...)
			s.apply(c.events...)
			s.say()
			s.want(s.advance(wakeTime), c.want...)
		})
	}
}

func TestAGoalIsWokenOnlyOnceItHasPaused(t *testing.T) {
	s := simulate(t, false)
	s.apply(goal, stop)
	s.say()
	s.want(s.advance(goalPauseTime+wakeTime/2), "2: wake")
}

func TestAnInputThatNoHookDeliversWakesOnce(t *testing.T) {
	s := simulate(t, false)
	s.apply(stop)
	s.say()
	s.want(s.advance(wakeTime), "0: wake")
	s.apply(prompt, stop)
	s.want(s.advance(time.Minute))
	s.say()
	s.want(s.advance(wakeTime), "0: wake")
}

func TestAnAgentThatIgnoresAWakeIsRestarted(t *testing.T) {
	s := simulate(t, false)
	s.apply(stop)
	s.say()
	s.ignoresWakes = true
	s.want(s.advance(time.Minute), "0: wake", "0: restart")
}

func TestAPinMovesNoAgentPastItsQuestionOrBlocker(t *testing.T) {
	for name, c := range map[string]struct {
		events []protocol.Event
		want   []string
	}{
		"idle":     {event.List(stop), []string{"0: wake"}},
		"asking":   {events: event.List(stopWith(needsAnswer))},
		"blocked":  {events: event.List(event.AsBlocked(stop, "no key"))},
		"a dialog": {events: event.List(event.Asked("Which?"), event.DialogOpened("", "question", ""))},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, false)
			s.apply(c.events...)
			s.unread = []state.Input{{ID: "pin", Text: "be brief", IsPin: true}}
			s.want(s.advance(wakeTime), c.want...)
		})
	}
}

func TestAnInputWakesNobodyOnAnotherBranch(t *testing.T) {
	s := simulate(t, false)
	s.apply(stop)
	s.say()
	s.moved = "the branch was topic and is now main"
	if d := s.Tick(s.observe()); d.Op != Nothing || len(d.Record) != 1 || d.Record[0].Kind != protocol.Warned {
		t.Errorf("got %+v, want only a warning", d)
	}
}

func TestAnInputBeforeTheFirstHook(t *testing.T) {
	for name, c := range map[string]struct {
		startsWithoutHook, choosesSession, prompted bool
		want                                        []string
	}{
		"its hook is due":    {},
		"an empty screen":    {startsWithoutHook: true, want: []string{"0: wake"}},
		"it has a prompt":    {startsWithoutHook: true, prompted: true},
		"an unknown session": {startsWithoutHook: true, choosesSession: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, false)
			s.State = State{Policy: s.Policy}
			s.StartsWithoutHook, s.ChoosesSession = c.startsWithoutHook, c.choosesSession
			s.Started(s.clock, false, c.prompted)
			s.say()
			s.want(s.advance(wakeTime), c.want...)
		})
	}
}

func TestAnInputAfterTheLastHookGetsOneMoreTurn(t *testing.T) {
	for name, c := range map[string]struct {
		flags []string
		end   Decision
		want  string
	}{
		"finished":    {end: keepStatus(0), want: " restart"},
		"blocked":     {end: endAsFailed(0, protocol.Blocked, "no key"), want: " restart"},
		"asking":      {end: endAsFailed(ExitUnmet, protocol.Question, "Which?"), want: " restart"},
		"stopped":     {end: end(0, protocol.Stopped, ""), want: " end 0"},
		"quit":        {end: end(0, protocol.Quit, ""), want: " end 0"},
		"failed":      {end: keepStatus(2), want: " end 2"},
		"no restarts": {flags: []string{"--restart=never"}, end: keepStatus(0), want: " end 0"},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, true, c.flags...)
			s.say()
			s.want([]string{describe(s.ResumeForInput(c.end, s.observe()))}, c.want)
			s.want([]string{describe(s.ResumeForInput(c.end, s.observe()))}, describe(c.end))
		})
	}
}
