package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

type event = protocol.Event

var startTime = time.Date(2026, 3, 3, 22, 0, 0, 0, time.Local)

// testRun is a journal in the making, with a clock.
type testRun struct {
	run    store.Run
	launch store.Launch
	now    time.Time
	events []event
}

func startRun(t *testing.T, dir string, command ...string) *testRun {
	t.Helper()
	store := store.StateDir{Dir: fixture.Dir(t)}
	run, err := store.NewRun()
	fixture.Must(t, err)
	launch, err := store.NewLaunch(run)
	fixture.Must(t, err)
	s := &testRun{run: run, launch: launch, now: startTime}
	s.after(0, event{Kind: protocol.Launched, Launch: &protocol.Launch{ID: launch.ID(), Agent: "claude", Command: command, Dir: dir, Config: config.Default().Freeze()}})
	if found, isNew := probe.Baseline(t.Context(), dir, nil, "", config.Default); isNew {
		s.after(0, found)
	}
	return s
}

func (s *testRun) after(d time.Duration, events ...event) {
	s.now = s.now.Add(d)
	for _, e := range events {
		e.Time, e.Session = s.now, "s"
		s.events = append(s.events, e)
	}
}

func (s *testRun) compact(d time.Duration) {
	reset := event{Kind: protocol.Reset, Reason: protocol.Compaction}
	s.after(d, event{Kind: protocol.Compacting}, reset, reset) // Agents tell of one twice.
}

func (s *testRun) load(t *testing.T) probe.Run {
	t.Helper()
	fixture.Must(t, s.run.Record(s.events...))
	s.events = nil
	run, err := probe.OfRun(s.run)
	fixture.Must(t, err)
	return run
}

func (s *testRun) finalWithHistory(t *testing.T) Final {
	t.Helper()
	f, err := FinalWithHistory(s.load(t))
	fixture.Must(t, err)
	return f
}

// addCompactions adds compactions, with a fault after every fourth.
func (s *testRun) addCompactions(compactions int) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range compactions {
		for used := int64(20_000); used < 170_000; used += 5000 + random.Int64N(20_000) {
			s.after(12*time.Second, event{Kind: protocol.Measured, Tokens: protocol.Tokens{Context: used, Window: 200_000, Spent: 1500}})
		}
		s.compact(time.Second)
		switch i % 16 {
		case 3:
			s.after(time.Second, event{Kind: protocol.Restarting, Reason: protocol.Restart, Text: "the agent was killed"}, event{Kind: protocol.Reset, Reason: protocol.Restart})
		case 7:
			s.after(time.Second, event{Kind: protocol.Failed, Reason: protocol.Limit, Text: "Limit reached"}, event{Kind: protocol.Waiting, Reason: protocol.Limit})
			s.after(5*time.Minute, event{Kind: protocol.WaitEnded})
		case 11:
			s.after(time.Second, event{Kind: protocol.Intervened, Reason: protocol.Stall, Name: protocol.Nudge, Text: "no progress for 30m"})
		case 15:
			s.after(time.Second, event{Kind: protocol.RoundEnded, Count: int64(i/16 + 1), Exit: new(1)},
				event{Kind: protocol.Restarting, Reason: protocol.Restart, Name: protocol.NextRound})
			s.after(time.Second, event{Kind: protocol.Reset, Reason: protocol.Restart})
		}
	}
}

func requireContains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Fatalf("no %q in:\n%s", want, got)
		}
	}
}

func TestTimelineOfALongRunFitsOnOneScreen(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	s.addCompactions(200)
	s.after(time.Minute, event{Kind: protocol.Ended, Reason: protocol.OutOfTime, Exit: new(124)})
	f := s.finalWithHistory(t)
	counts, waited := map[protocol.Kind]int{}, 0.0
	for _, e := range f.Timeline {
		counts[e.Kind] += e.Count
		waited += e.Waited
	}
	t.Log(f.Text(s.now))
	if len(f.Timeline) > maxTerminalEntries || counts[protocol.Reset] != 200 || counts[protocol.Restarting] != 13 || waited != 13*300 || waited != f.Waited {
		t.Errorf("%d entries hold %v and %v seconds of waiting", len(f.Timeline), counts, waited)
	}
	if last := f.Timeline[len(f.Timeline)-1]; last.Kind != protocol.Ended {
		t.Errorf("the last entry is %v", last)
	}
}

func TestMergingTimelineEntriesKeepsTheCounts(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		line, now, want := timeline{maxEntries: 8}, startTime, map[string]int{}
		for range rapid.IntRange(0, 300).Draw(t, "entries") {
			// A clock may jump either way.
			now = now.Add(time.Duration(rapid.IntRange(-600, 90_000).Draw(t, "seconds")) * time.Second)
			what := fmt.Sprint(rapid.IntRange(0, 5).Draw(t, "what"))
			want[what]++
			line.add(Entry{Time: now, Last: now, Count: 1, Label: what, Details: []string{now.String()}})
		}
		for _, e := range line.entries {
			want[e.Label] -= e.Count
			if len(e.Details) > maxDetails {
				t.Fatal(e)
			}
		}
		for what, lost := range want {
			if lost != 0 || len(line.entries) > line.maxEntries {
				t.Fatalf("%d entries; lost %d of %q", len(line.entries), lost, what)
			}
		}
	})
}

func TestARunThatReanchorEndedIsIncomplete(t *testing.T) {
	for reason, words := range map[protocol.Reason]string{
		protocol.GaveUp: "gave up", protocol.Moved: "no longer where", protocol.OutOfTime: "time ran out",
		protocol.Spent: "budget", protocol.Stuck: "nothing was changing", protocol.Quit: "", protocol.Stopped: "",
	} {
		s := startRun(t, fixture.Dir(t), "claude")
		s.after(time.Minute, event{Kind: protocol.Ended, Reason: reason, Text: "the \x1b[2Jcause", Exit: new(0)})
		f := FinalOf(s.load(t))
		farewell := strings.Join(f.ExitSummary(s.now), "\n")
		if words != "" {
			requireContains(t, farewell, "incomplete: ", words, ": the cause", "`reanchor resume "+s.run.ID()+"` goes on")
		} else if f.Outcome == Incomplete || farewell != "" {
			t.Errorf("%s: %s, %q", reason, f.Outcome, farewell)
		}
	}
}

func TestWaitIsShownOnlyWhileTheHostRuns(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	release, err := s.launch.Lock()
	fixture.Must(t, err)
	s.after(time.Minute, event{Kind: protocol.Waiting, Reason: protocol.Limit, Text: "Limit reached", Until: startTime.Add(5 * time.Hour)})
	status := StatusOf(s.load(t))
	const waiting = "waiting on a usage limit until Mar 4 03:00"
	requireContains(t, status.Text(s.now), waiting, "Limit reached")
	requireContains(t, List{status.Summary}.Text(s.now), waiting)
	release()
	if lost := s.finalWithHistory(t); lost.Run.stateText(s.now) != "lost" || lost.Waited != 0 {
		t.Errorf("the run is %s, and waited %v seconds", lost.Run.stateText(s.now), lost.Waited)
	}
}

func TestOnlyDialogsThatNobodyAnsweredAreListed(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	opened := func(text string) event { return event{Kind: protocol.DialogOpened, Text: text} }
	s.after(0, opened("answered"), event{Kind: protocol.CommandEnded})
	s.after(0, opened("buy more"), event{Kind: protocol.Intervened, Reason: protocol.Dialog, Name: protocol.Decline})
	s.after(0, opened("still open"))
	got := strings.Join(s.finalWithHistory(t).dialogLines(s.now), "|")
	if want := "22:00  declined: buy more|22:00  unanswered: still open"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
