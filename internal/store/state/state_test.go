package state

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

type Event = protocol.Event

func fold(events ...Event) *State {
	s := &State{}
	for _, e := range events {
		if e.Session == "" {
			e.Session = "s"
		}
		s.Apply(e)
	}
	return s
}

func prompt(text string) Event { return Event{Kind: protocol.Prompted, Text: text} }
func shown(text, parent string) Event {
	return Event{Kind: protocol.Transcribed, Text: text, Parent: parent}
}
func reset(reason protocol.Reason) Event { return Event{Kind: protocol.Reset, Reason: reason} }
func in(session string, e Event) Event   { e.Session = session; return e }

var (
	stop       = Event{Kind: protocol.TurnEnded}
	briefed    = Event{Kind: protocol.Briefed}
	compacting = Event{Kind: protocol.Compacting}
)

func TestObjectiveIsOnlyThePersonsWords(t *testing.T) {
	for name, c := range map[string]struct {
		events []Event
		want   []string // "*" marks a request in progress
	}{
		"finished":     {[]Event{prompt("a"), stop, prompt("b")}, []string{"a", "*b"}},
		"queued":       {[]Event{prompt("a"), prompt("b"), shown("a", "1"), stop}, []string{"a", "*b"}},
		"steered":      {[]Event{prompt("a"), prompt("b"), shown("a", "1"), shown("b", "2"), stop}, []string{"a", "b"}},
		"notification": {[]Event{prompt("a"), {Kind: protocol.Prompted, Text: "n", Reason: protocol.Machine}}, []string{"*a"}},
		"cron":         {[]Event{{Kind: protocol.Scheduled, Text: "wake"}, prompt("wake")}, nil},
		"found out":    {[]Event{prompt("wake"), {Kind: protocol.Transcribed, Text: "wake", Reason: protocol.Machine}}, nil},
		"withdrawn":    {[]Event{prompt("a"), prompt("b"), {Kind: protocol.Withdrawn, Text: "b"}}, []string{"*a"}},
		"rewound": {[]Event{
			prompt("a"), shown("a", "1"), stop, prompt("/b   x"), shown("/b x", "2"), stop, prompt("c"), shown("c", "3"), stop,
			prompt("d"), shown("d", "2"),
		}, []string{"a", "*d"}},
		"resubmitted": {[]Event{prompt("a"), shown("a", "1"), prompt("a"), shown("a", "1")}, []string{"*a"}},
		"fork":        {[]Event{prompt("a"), shown("a", "1"), stop, in("f", reset(protocol.Fork)), in("f", shown("a", "1"))}, []string{"a"}},
		"cleared":     {[]Event{prompt("a"), in("n", reset(protocol.Clear)), in("n", prompt("b"))}, []string{"*b"}},
		"gone back":   {[]Event{prompt("a"), in("n", reset(protocol.Clear)), in("n", prompt("b")), reset(protocol.Resume)}, []string{"*a"}},
		"adopted":     {[]Event{reset(protocol.Resume), prompt("new"), shown("old", "1"), shown("new", "2")}, []string{"old", "*new"}},
		"subagent":    {[]Event{reset(protocol.Resume), {Kind: protocol.Transcribed, Text: "task", Subagent: "x"}}, nil},
	} {
		var got []string
		for _, message := range fold(c.events...).Objective.Messages {
			got = append(got, map[bool]string{false: "*"}[message.Done]+message.Text)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRuleOutlastsAnyChatter(t *testing.T) {
	events := []Event{prompt("first"), prompt("never push")}
	for i := range 2 * maxMessages {
		events = append(events, prompt(fmt.Sprint("chatter ", i)))
	}
	o := fold(events...).Objective
	if len(o.Messages) != maxMessages || o.Messages[1].Text != "never push" || o.Dropped != maxMessages+2 {
		t.Errorf("%d kept, %d dropped, second is %q", len(o.Messages), o.Dropped, o.Messages[1].Text)
	}
}

func TestOneCompactionIsOneReset(t *testing.T) {
	compacted := reset(protocol.Compaction)
	for name, c := range map[string]struct {
		events []Event
		resets int
		owed   protocol.Reason
	}{
		"told twice":     {[]Event{compacting, compacted, briefed, compacted}, 1, ""},
		"hook missed":    {[]Event{compacting, compacted}, 1, protocol.Compaction},
		"failed attempt": {[]Event{compacting}, 0, ""},
		"back to back":   {[]Event{compacting, compacted, briefed, compacting, compacted}, 2, protocol.Compaction},
		"a subagent's":   {[]Event{prompt("a"), {Kind: protocol.Reset, Reason: protocol.Compaction, Subagent: "x"}}, 0, ""},
	} {
		if s := fold(c.events...); s.Resets != c.resets || s.Context("s", "").PendingBrief != c.owed {
			t.Errorf("%s: %d resets, owed %q", name, s.Resets, s.Context("s", "").PendingBrief)
		}
	}
}

func TestFailureStandsUntilItReallyPasses(t *testing.T) {
	run := func(id string, meaning protocol.Reason, exit int) []Event {
		return []Event{
			{Kind: protocol.CommandStarted, ID: id, Text: "go test " + id, Name: "go test", Reason: meaning},
			{Kind: protocol.CommandEnded, ID: id},
			{Kind: protocol.CommandEnded, ID: id, Exit: &exit, Text: "boom"},
		}
	}
	events := run("1", protocol.Check, 1)
	events = append(events, run("2", protocol.Unproven, 0)...)
	if s := fold(events...); len(s.Failures) != 1 || s.Failures[0].Output != "boom" {
		t.Errorf("after a piped rerun: %+v", s.Failures)
	}
	if s := fold(append(events, run("3", protocol.Check, 0)...)...); len(s.Failures) != 0 || !s.Checks[0].Passed() {
		t.Errorf("after a pass: %+v", s.Commands)
	}
	if s := fold(run("1", protocol.Probe, 1)...); len(s.Failures) != 0 {
		t.Errorf("a grep that found nothing: %+v", s.Failures)
	}
	if s := fold(events[0], Event{Kind: protocol.AgentExited}); len(s.CutOff) != 1 {
		t.Errorf("after a crash: %+v", s.Commands)
	}
}

func TestClosingQuestion(t *testing.T) {
	for message, want := range map[string]string{
		"Done.":                               "",
		"":                                    "",
		"Why did it fail? A typo.\n\nFixed.":  "",
		"Ready.\n\n**Shall I go on?**":        "**Shall I go on?**",
		"Which one?\n\n1. sqlite\n2. mariadb": "Which one?\n\n1. sqlite\n2. mariadb",
	} {
		if got := ClosingQuestion(message); got != want {
			t.Errorf("%q: %q", message, got)
		}
	}
}

// A snapshot is the state through JSON, so the fold must go on from it as from the original.
func TestFoldSurvivesSnapshot(t *testing.T) {
	kinds := []protocol.Kind{
		protocol.Launched, protocol.AgentExited, protocol.SessionStarted, protocol.Compacting, protocol.Reset, protocol.Briefed,
		protocol.SubagentStarted, protocol.SubagentEnded, protocol.TurnEnded, protocol.Prompted, protocol.Transcribed,
		protocol.Withdrawn, protocol.GoalSet, protocol.CommandStarted, protocol.CommandEnded, protocol.FileRead, protocol.FileEdited,
		protocol.ProcessSeen, protocol.ProcessEnded, protocol.ServiceStarted, protocol.ServiceStopped, protocol.RepositoryFound,
	}
	word := rapid.SampledFrom([]string{"", "a", "b"})
	anyEvent := rapid.Custom(func(t *rapid.T) Event {
		e := Event{
			Kind:    rapid.SampledFrom(kinds).Draw(t, "kind"),
			Reason:  rapid.SampledFrom([]protocol.Reason{"", protocol.Compaction, protocol.Clear, protocol.Resume, protocol.Check}).Draw(t, "reason"),
			Session: word.Draw(t, "session"), Subagent: word.Draw(t, "subagent"), ID: word.Draw(t, "id"),
			Text: word.Draw(t, "text"), Parent: word.Draw(t, "parent"), Exit: rapid.Ptr(rapid.IntRange(0, 1), true).Draw(t, "exit"),
		}
		if rapid.Bool().Draw(t, "filled") {
			e.Launch, e.Repository = &protocol.Launch{ID: e.ID}, &protocol.Repository{Root: e.ID}
			e.Process = &protocol.Process{ProcessID: protocol.ProcessID{Start: e.ID}, Command: e.Text}
		}
		return e
	})
	fixture.Property(t, func(t *rapid.T) {
		straight, restored := &State{}, &State{}
		var got []byte
		for _, e := range rapid.SliceOfN(anyEvent, 1, 60).Draw(t, "events") {
			straight.Apply(e)
			restored.Apply(e)
			got, _ = json.Marshal(restored)
			restored = &State{}
			if err := json.Unmarshal(got, restored); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := json.Marshal(straight); string(want) != string(got) {
			t.Fatal(cmp.Diff(string(want), string(got)))
		}
	})
}

func TestInterruptionEndsOnlyTheSubagentsThatFallSilent(t *testing.T) {
	s := fold(Event{Kind: protocol.SubagentStarted, Subagent: "a"}, Event{Kind: protocol.SubagentStarted, Subagent: "b", Text: "task"},
		Event{Kind: protocol.TurnInterrupted}, Event{Kind: protocol.CommandStarted, Subagent: "b"})
	if got := s.ActiveSubagents(); len(got) != 1 || got[0].Task != "task" {
		t.Errorf("%+v", got)
	}
}
