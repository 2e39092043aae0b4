package state

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/store/event"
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

func prompt(text string) Event              { return event.Prompted(text, false) }
func transcribed(text, parent string) Event { return event.Transcribed(parent, text, false) }
func in(session string, e Event) Event      { e.Session = session; return e }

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
		"queued":       {[]Event{prompt("a"), prompt("b"), transcribed("a", "1"), stop}, []string{"a", "*b"}},
		"steered":      {[]Event{prompt("a"), prompt("b"), transcribed("a", "1"), transcribed("b", "2"), stop}, []string{"a", "b"}},
		"notification": {[]Event{prompt("a"), event.Prompted("n", true)}, []string{"*a"}},
		"cron":         {[]Event{event.Scheduled("wake"), prompt("wake")}, nil},
		"by machine":   {[]Event{prompt("wake"), event.Transcribed("", "wake", true)}, nil},
		"withdrawn":    {[]Event{prompt("a"), prompt("b"), event.Withdrawn("b")}, []string{"*a"}},
		"rewound": {[]Event{
			prompt("a"), transcribed("a", "1"), stop, prompt("/b   x"), transcribed("/b x", "2"), stop, prompt("c"), transcribed("c", "3"), stop,
			prompt("d"), transcribed("d", "2"),
		}, []string{"a", "*d"}},
		"resubmitted":   {[]Event{prompt("a"), transcribed("a", "1"), prompt("a"), transcribed("a", "1")}, []string{"*a"}},
		"fork":          {[]Event{prompt("a"), transcribed("a", "1"), stop, in("f", event.Reset(protocol.Fork)), in("f", transcribed("a", "1"))}, []string{"a"}},
		"cleared":       {[]Event{prompt("a"), in("n", event.Reset(protocol.Clear)), in("n", prompt("b"))}, []string{"*b"}},
		"switched back": {[]Event{prompt("a"), in("n", event.Reset(protocol.Clear)), in("n", prompt("b")), event.Reset(protocol.Resume)}, []string{"*a"}},
		"adopted":       {[]Event{event.Reset(protocol.Resume), prompt("new"), transcribed("old", "1"), transcribed("new", "2")}, []string{"old", "*new"}},
		"subagent":      {[]Event{event.Reset(protocol.Resume), {Kind: protocol.Transcribed, Text: "task", Subagent: "x"}}, nil},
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

func TestRulesAreDroppedLast(t *testing.T) {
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
	compacted := event.Reset(protocol.Compaction)
	for name, c := range map[string]struct {
		events  []Event
		resets  int
		pending protocol.Reason
	}{
		"reported twice": {[]Event{compacting, compacted, briefed, compacted}, 1, ""},
		"hook missed":    {[]Event{compacting, compacted}, 1, protocol.Compaction},
		"failed attempt": {[]Event{compacting}, 0, ""},
		"back to back":   {[]Event{compacting, compacted, briefed, compacting, compacted}, 2, protocol.Compaction},
		"a subagent's":   {[]Event{prompt("a"), {Kind: protocol.Reset, Reason: protocol.Compaction, Subagent: "x"}}, 0, ""},
	} {
		s := fold(c.events...)
		if pending := s.Context("s", "").PendingBrief; s.Resets != c.resets || pending != c.pending {
			t.Errorf("%s: %d resets, pending brief %q; want %d, %q", name, s.Resets, pending, c.resets, c.pending)
		}
	}
}

func TestFailureRemainsUntilTheCheckPasses(t *testing.T) {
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

func TestInterruptionEndsOnlySilentSubagents(t *testing.T) {
	s := fold(Event{Kind: protocol.SubagentStarted, Subagent: "a"}, Event{Kind: protocol.SubagentStarted, Subagent: "b", Text: "task"},
		Event{Kind: protocol.TurnInterrupted}, Event{Kind: protocol.CommandStarted, Subagent: "b"})
	if got := s.ActiveSubagents(); len(got) != 1 || got[0].Task != "task" {
		t.Errorf("active subagents = %+v, want only b", got)
	}
}

func TestOnlyTheLiveTurnEndsWithoutAStopHook(t *testing.T) {
	for kind, wantRecorded := range map[protocol.Kind]bool{protocol.TurnEnded: false, protocol.TurnInterrupted: true, protocol.Failed: true} {
		events := []Event{{Kind: protocol.TurnBegan}, {Kind: kind}}
		var live LiveTurn
		for _, e := range events {
			live.Apply(e)
		}
		if recorded := fold(events...).InTurn; live.InTurn || recorded != wantRecorded {
			t.Errorf("after %s: live InTurn = %t, recorded = %t; want false, %t", kind, live.InTurn, recorded, wantRecorded)
		}
	}
}

func TestAMessageSentDuringTheStartFollowsTheLaunchPrompt(t *testing.T) {
	sent, received := event.SentMessage("1", "sent", ""), event.Received("1")
	headless := event.Launched(&protocol.Launch{ID: "l", Headless: true})
	onScreen := event.Launched(&protocol.Launch{ID: "l", Command: []string{"claude", "given"}})
	for name, c := range map[string]struct {
		events []Event
		want   []string
	}{
		"headless":          {[]Event{headless, sent, prompt("piped"), received}, []string{"piped", "sent"}},
		"as an argument":    {[]Event{onScreen, sent, prompt("given"), received}, []string{"given", "sent"}},
		"resumed":           {[]Event{prompt("old"), onScreen, sent, event.Reset(protocol.Resume), prompt("given"), received}, []string{"old", "given", "sent"}},
		"typed later":       {[]Event{onScreen, sent, prompt("typed"), received}, []string{"sent", "typed"}},
		"typed again":       {[]Event{onScreen, prompt("given"), sent, prompt("given"), received}, []string{"given", "sent", "given"}},
		"before the launch": {[]Event{sent, onScreen, prompt("given"), received}, []string{"sent", "given"}},
	} {
		s := fold(c.events...)
		for _, messages := range [][]Message{s.Objective.Messages, s.Said()} {
			var got []string
			for _, message := range messages {
				got = append(got, message.Text)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
	if s := fold(headless, sent, event.Reset(protocol.Resume), prompt("push it")); !s.Objective.InFreshTurn() {
		t.Error("the prompt counts as older than the reset")
	}
}
