package policy

import (
	"fmt"
	"testing"
	"time"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

func returned(digest string) protocol.Event { return event.CallReturned("", "Read", digest) }

func bySubagent(id string, e protocol.Event) protocol.Event {
	e.Subagent = id
	return e
}

// ran is a command's events, as Claude Code's hooks report them.
func ran(command string, exit int, result protocol.Event) []protocol.Event {
	result.ID = command
	return event.List(event.CommandStarted(command, command, ""), protocol.Event{Kind: protocol.CommandEnded, ID: command, Exit: &exit}, result)
}

func TestRepeatedCalls(t *testing.T) {
	const never = 0
	wait := event.AsWait(returned(""))
	always := func(events ...protocol.Event) func(*simulation, int) {
		return func(s *simulation, _ int) { s.apply(events...) }
	}
	beside := func(job Job, age, cpu time.Duration, events ...protocol.Event) func(*simulation, int) {
		return func(s *simulation, round int) {
			job.Started, job.CPU = s.clock.Wall.Add(-age), time.Duration(round)*cpu
			s.work.Jobs = []Job{job}
			s.apply(events...)
		}
	}
	for name, c := range map[string]struct {
		round func(s *simulation, round int)
		want  int // the round that brings the nudge
	}{
		"a command":        {always(ran("git status", 0, returned("a"))...), 21},
		"a cycle of three": {always(returned("a"), returned("b"), returned("c")), 8},
		"in a subagent":    {always(bySubagent("x", returned("a"))), 21},
		"output changes":   {func(s *simulation, round int) { s.apply(returned("a"), returned(fmt.Sprint(round))) }, never},
		"unknown results":  {always(returned("")), never},
		"the files change": {func(s *simulation, round int) { s.tree = fmt.Sprint(round); s.apply(returned("a")) }, never},
		"on a schedule":    {always(prompt, returned("a")), never},
		"many subagents":   {func(s *simulation, round int) { s.apply(bySubagent(fmt.Sprint(round), returned("a"))) }, never},
		"files read again": {func(s *simulation, round int) { s.apply(returned(fmt.Sprint(round % 25))) }, never},

		"a sleep between looks":      {always(wait, returned("a")), never},
		"a failing poll":             {always(ran("sleep 30; test -f done", 1, wait)...), never},
		"a sleep and a failing look": {always(append(ran("test -f done", 1, returned("a")), wait)...), never},
		"polls whose statuses come late": {func(s *simulation, _ int) {
			var statuses []protocol.Event
			for i := range loopFailures {
				events := ran(fmt.Sprint(i), 1, wait)
				events[0].Name = "test -f done"
				s.apply(events[0], events[2])
				statuses = append(statuses, events[1])
			}
			s.apply(statuses...)
		}, never},
		"a slow script": {func(s *simulation, _ int) {
			events := ran("./status.sh", 0, returned("a"))
			s.apply(events[0])
			s.sleep(slowCommand)
			s.apply(events[1:]...)
		}, never},

		"beside a build":             {beside(Job{}, time.Hour, time.Second, returned("a")), never},
		"failing beside a build":     {beside(Job{}, time.Hour, time.Second, ran("test -f done", 1, returned("a"))...), never},
		"beside a quiet job":         {beside(Job{}, time.Minute, 0, returned("a")), never},
		"beside a forgotten job":     {beside(Job{}, time.Hour, 0, returned("a")), 21},
		"beside an idle server":      {beside(Job{Listens: true}, time.Minute, 0, returned("a")), 21},
		"beside a busy subagent":     {always(bySubagent("x", event.Of(protocol.SubagentStarted)), returned("a")), never},
		"after a subagent has ended": {always(bySubagent("x", event.Of(protocol.SubagentStarted)), bySubagent("x", event.Of(protocol.SubagentEnded)), returned("a")), 21},
		"the command itself is running": {func(s *simulation, round int) {
			s.work.Jobs = []Job{{ID: protocol.ProcessID{PID: round}, Started: s.clock.Wall}}
			s.apply(returned("a"))
		}, 21},
	} {
		s, got := simulate(t, true), never
		for round := 1; round <= 100 && got == never; round++ {
			c.round(s, round)
			if len(s.advance(time.Second)) > 0 {
				got = round
			}
		}
		if got != c.want {
			t.Errorf("%s: nudged in round %d, want %d", name, got, c.want)
		}
	}
}

func TestRepeatedCallsLeadToAFreshSessionAndThenToTheEnd(t *testing.T) {
	s := simulate(t, true)
	var decisions []string
	for range 63 {
		s.apply(returned("a"))
		decisions = append(decisions, s.advance(time.Second)...)
	}
	s.want(decisions, "0: circle", "0: restart fresh", "0: end 123")
}
