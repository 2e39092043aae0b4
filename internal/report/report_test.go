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
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

var startTime = time.Date(2026, 3, 3, 22, 0, 0, 0, time.Local)

// testRun builds a journal with a fake clock.
type testRun struct {
	run    store.Run
	launch store.Launch
	now    time.Time
	events []protocol.Event
}

func startRun(t *testing.T, dir string, command ...string) *testRun {
	t.Helper()
	launch, run := storetest.NewLaunch(t)
	return startRunAt(t, launch, run, startTime, dir, command)
}

// startAnother starts a run in the same state directory.
func (s *testRun) startAnother(t *testing.T, at time.Time, dir string) *testRun {
	t.Helper()
	run, err := s.run.Store().NewRun()
	fixture.Must(t, err)
	launch, err := s.run.Store().NewLaunch(run)
	fixture.Must(t, err)
	return startRunAt(t, launch, run, at, dir, []string{"claude"})
}

func startRunAt(t *testing.T, launch store.Launch, run store.Run, at time.Time, dir string, command []string) *testRun {
	t.Helper()
	s := &testRun{run: run, launch: launch, now: at}
	s.after(0, event.Launched(&protocol.Launch{ID: launch.ID(), Agent: "claude", Command: command, Dir: dir, Config: config.Default().Freeze()}))
	if found, isNew := probe.Baseline(t.Context(), dir, nil, "", config.Default); isNew {
		s.after(0, found)
	}
	return s
}

func (s *testRun) after(d time.Duration, events ...protocol.Event) {
	s.now = s.now.Add(d)
	for _, e := range events {
		e.Time, e.Session = s.now, "s"
		s.events = append(s.events, e)
	}
}

func (s *testRun) load(t *testing.T) probe.Run {
	t.Helper()
	fixture.Must(t, s.run.Record(s.events...))
	s.events = nil
	run, err := probe.OfRun(s.run)
	fixture.Must(t, err)
	return run
}

// entries lists the runs in the state directory of s.
func (s *testRun) entries(t *testing.T) []store.Entry {
	t.Helper()
	s.load(t)
	entries, err := s.run.Store().List()
	fixture.Must(t, err)
	return entries
}

// goLive makes the run live until the test ends.
func (s *testRun) goLive(t *testing.T) {
	t.Helper()
	release, err := s.launch.Lock()
	fixture.Must(t, err)
	t.Cleanup(release)
}

// end ends the launch, and records its outcome as a host does.
func (s *testRun) end(t *testing.T) {
	t.Helper()
	s.after(time.Minute, event.Ended(0, "", ""))
	Judge(s.load(t))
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
			s.after(12*time.Second, event.Measured("", protocol.Tokens{Context: used, Window: 200_000, Spent: 1500}))
		}
		reset := event.Reset(protocol.Compaction)
		s.after(time.Second, event.Of(protocol.Compacting), reset, reset) // Agents report a compaction twice.
		switch i % 16 {
		case 3:
			s.after(time.Second, event.Restarting(protocol.Restart, "the agent was killed", 0), event.Reset(protocol.Restart))
		case 7:
			s.after(time.Second, event.Failed(protocol.Limit, "Limit reached"), event.Waiting(protocol.Limit, "", time.Time{}))
			s.after(5*time.Minute, event.Of(protocol.WaitEnded))
		case 11:
			s.after(time.Second, event.Intervened(protocol.Stall, protocol.Nudge, "no progress for 30m"))
		case 15:
			failed := event.Verified("", "", "", 1)
			s.after(time.Second, event.RoundEnded(i/16+1, failed), event.AsNextRound(event.Restarting(protocol.Restart, "", 0)))
			s.after(time.Second, event.Reset(protocol.Restart))
		}
	}
}

func TestTimelineOfALongRunFitsOnOneScreen(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	s.addCompactions(200)
	s.after(time.Minute, event.Ended(124, protocol.OutOfTime, ""))
	f := s.finalWithHistory(t)
	counts, waited := map[protocol.Kind]int{}, 0.0
	for _, e := range f.Timeline {
		counts[e.Kind] += e.Count
		waited += e.Waited
	}
	t.Log(f.Text(s.now))
	totalsKept := counts[protocol.Reset] == 200 && counts[protocol.Restarting] == 13 && waited == 13*300
	if len(f.Timeline) > maxTerminalEntries || !totalsKept || waited != f.Waited {
		t.Errorf("got %d entries with %v and %v seconds of waiting", len(f.Timeline), counts, waited)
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
		protocol.GaveUp: "gave up", protocol.Moved: "directory or branch changed", protocol.OutOfTime: "time ran out",
		protocol.Spent: "budget", protocol.Stuck: "the agent made no progress", protocol.Quit: "", protocol.Stopped: "",
	} {
		s := startRun(t, fixture.Dir(t), "claude")
		s.after(time.Minute, event.Ended(0, reason, "the \x1b[2Jcause"))
		f := FinalOf(s.load(t))
		summary := strings.Join(f.ExitSummary(s.now), "\n")
		if words != "" {
			fixture.WantText(t, summary, "incomplete: ", words, ": the cause", "`reanchor resume "+s.run.ID()+"` continues it")
		} else if f.Outcome == Incomplete || summary != "" {
			t.Errorf("%s: %s, %q", reason, f.Outcome, summary)
		}
	}
}

func TestWaitIsShownOnlyWhileTheHostRuns(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	release, err := s.launch.Lock()
	fixture.Must(t, err)
	s.after(time.Minute, event.Waiting(protocol.Limit, "Limit reached", startTime.Add(5*time.Hour)))
	status := StatusOf(s.load(t))
	const waiting = "waiting on a usage limit until Mar 4 03:00"
	fixture.WantText(t, status.Text(s.now), waiting, "Limit reached")
	fixture.WantText(t, List{{Summary: status.Summary}}.Text(s.now), waiting)
	release()
	if lost := s.finalWithHistory(t); lost.Run.stateText(s.now) != "lost" || lost.Waited != 0 {
		t.Errorf("the run is %s, and waited %v seconds", lost.Run.stateText(s.now), lost.Waited)
	}
}

func TestOnlyDialogsThatNobodyAnsweredAreListed(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	opened := func(text string) protocol.Event { return event.DialogOpened("", "", text) }
	s.after(0, opened("answered"), event.Of(protocol.CommandEnded))
	s.after(0, opened("buy more"), event.Intervened(protocol.Dialog, protocol.Decline, ""))
	s.after(0, opened("still open"))
	fixture.WantText(t, s.finalWithHistory(t).Text(s.now), "Nobody answered this dialog:\n    still open", "22:00  declined: buy more\n\n", "!: answered")
}
