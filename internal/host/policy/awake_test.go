package policy

import (
	"testing"
	"time"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

func TestWhenTheMachineIsKeptAwake(t *testing.T) {
	waitsForCheck := protocol.Event{Kind: protocol.TurnEnded, Reason: protocol.Background}
	limit := protocol.Event{Kind: protocol.Failed, Reason: protocol.Limit, Until: time.Date(2026, 3, 29, 3, 0, 0, 0, time.UTC)}
	for name, c := range map[string]struct {
		headless, exited bool
		flag             string
		events           []protocol.Event
		after            time.Duration
		want             bool
	}{
		"attended":               {},
		"attended, at a limit":   {events: event.List(limit), after: time.Hour},
		"headless":               {headless: true, want: true},
		"between two processes":  {headless: true, exited: true, events: event.List(limit), want: true},
		"a goal":                 {events: event.List(goal), want: true},
		"a goal between turns":   {events: event.List(goal, stop), after: 4 * time.Minute, want: true},
		"a goal that asks":       {events: event.List(goal, event.TurnEnded("Which one do you want?", 0)), after: time.Hour},
		"a goal that is met":     {events: event.List(goal, event.GoalEnded(protocol.Met), stop)},
		"working":                {flag: "--unattended", after: 20 * time.Minute, want: true},
		"at a limit":             {flag: "--unattended", events: event.List(limit), after: time.Hour, want: true},
		"waiting for its check":  {flag: "--unattended", events: event.List(waitsForCheck), after: 20 * time.Minute, want: true},
		"before --until is run":  {flag: "--unattended", events: event.List(stop), after: time.Second, want: true},
		"finished":               {flag: "--unattended", events: event.List(stop), after: time.Minute},
		"interrupted by someone": {flag: "--unattended", events: event.List(event.Of(protocol.TurnInterrupted))},
	} {
		s := simulate(t, c.headless, c.flag)
		s.apply(c.events...)
		s.advance(c.after)
		if got := s.KeepsAwake(!c.exited, func() Clock { return s.clock }); got != c.want {
			t.Errorf("%s: kept awake = %v, want %v", name, got, c.want)
		}
	}
}
