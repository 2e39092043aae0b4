package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestTheListFitsTheTerminal(t *testing.T) {
	list := List{{
		Summary: Summary{ID: "0a1b2c3d", Name: "the-nightly-dependency-update", Agent: "opencode", State: stateEnded, Dir: "/work/shop", Updated: startTime, NeedsAnswer: true},
		Outcome: Incomplete, Branch: "feature/" + strings.Repeat("long-", 12), Request: "Update 依存関係 " + strings.Repeat("and more ", 20),
		Questions: []Question{{questionAsked, strings.Repeat("Which one?\n\x1b[2J", 40)}},
	}}
	for width := 80; width <= 240; width++ {
		shown := list.FittedText(startTime.Add(30*time.Hour), true, width)
		for line := range strings.Lines(shown) {
			if ansi.StringWidth(line) > width {
				t.Fatalf("wider than %d:\n%s", width, shown)
			}
		}
		fixture.WantText(t, shown, "0a1b2c3d", "the-night", "incomplete", "feature/l", "Update 依存関係", "Which one? Which", "--since 2026-03-03`", "![2J")
	}
}

func TestTheListWithoutARecordedOutcome(t *testing.T) {
	for want, events := range map[string][]protocol.Event{
		"lost":       {event.Of(protocol.TurnBegan), event.Of(protocol.ToolUsed)},
		"ended":      {event.TurnEnded("Done.", 0), event.Ended(0, "", "")},
		"incomplete": {event.Ended(124, protocol.OutOfTime, "")},
	} {
		s := startRun(t, fixture.Dir(t), "claude")
		s.after(0, event.Placed("/shop", "/shop", "topic"), event.Prompted("Tidy\nup", false))
		s.after(time.Minute, events...)
		if row := rowOf(s.entries(t)[0]); row.verdict() != want || row.Request != "Tidy up" || row.Branch != "topic" {
			t.Errorf("want %s, got %+v", want, row)
		}
	}
}

func TestAnOutcomeBelongsToItsLaunch(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	judged := event.Judged(s.launch.ID(), Verified, "", protocol.Judgement{})
	resumed := event.Launched(&protocol.Launch{ID: "next", Command: []string{"claude"}})
	s.after(0, event.Ended(0, "", ""), judged, resumed, event.Ended(0, "", ""), judged)
	if row := rowOf(s.entries(t)[0]); row.Outcome != "" {
		t.Errorf("the outcome is %s", row.Outcome)
	}
}

func TestOverlaps(t *testing.T) {
	// change writes a file as the agent's edit, and commits it.
	change := func(t *testing.T, s *testRun, dir, name string) {
		fixture.Write(t, filepath.Join(dir, name), s.run.ID()+"\n")
		fixture.Git(t, dir, "commit", "-am", "Work")
		s.after(time.Minute, protocol.Event{Kind: protocol.FileEdited, Path: filepath.Join(dir, name)})
	}
	linked := func(t *testing.T, main, base string) string {
		dir := filepath.Join(fixture.Dir(t), "linked")
		fixture.Git(t, main, "worktree", "add", "-b", "second", dir, base)
		return dir
	}
	files := map[string]string{"a.txt": "a\n", "b.txt": "b\n"}
	unmerged := func(t *testing.T, main string) string { return linked(t, main, "HEAD~") }
	for name, c := range map[string]struct {
		place         func(t *testing.T, main string) string
		later         time.Duration
		file          string
		isLive, warns bool
	}{
		"the same file":              {place: unmerged, file: "a.txt", warns: true},
		"in a run that is live":      {place: unmerged, file: "a.txt", isLive: true, warns: true},
		"another file":               {place: unmerged, file: "b.txt"},
		"days later":                 {place: unmerged, file: "a.txt", later: 50 * time.Hour},
		"on top of the first's work": {place: func(t *testing.T, main string) string { return linked(t, main, "HEAD") }, file: "a.txt", later: time.Hour},
		"the same worktree":          {place: func(_ *testing.T, main string) string { return main }, file: "a.txt"},
		"another repository":         {place: func(t *testing.T, _ string) string { return fixture.Repo(t, files) }, file: "a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			main := fixture.Repo(t, files)
			now := time.Now()
			first := startRun(t, fixture.Dir(t), "claude").startAnother(t, now.Add(-time.Hour), main)
			change(t, first, main, "a.txt")
			first.end(t)
			dir := c.place(t, main)
			second := first.startAnother(t, now.Add(c.later-time.Hour), dir)
			change(t, second, dir, c.file)
			if c.isLive {
				second.goLive(t)
			} else {
				second.end(t)
			}
			for view, shown := range map[string]string{
				"list":              ListOf(second.entries(t), now).Text(now),
				"the first report":  first.finalWithHistory(t).Text(now),
				"the second report": second.finalWithHistory(t).Text(now),
				"report --all":      OverviewOf(second.entries(t), startTime).Text(now),
			} {
				if strings.Contains(shown, "also changed") != c.warns {
					t.Errorf("%s:\n%s", view, shown)
				}
			}
		})
	}
}

func TestTheOverviewCoversAPeriodAndSurvivesAnUnreadableRun(t *testing.T) {
	old := startRun(t, fixture.Dir(t), "claude")
	old.after(0, event.Prompted("Old work", false), event.TurnEnded("Which one?", 0), event.Ended(0, "", ""))
	old.load(t)
	idle := old.startAnother(t, startTime, fixture.Dir(t))
	idle.after(0, event.Prompted("Live work", false))
	idle.goLive(t)
	idle.load(t)
	since := startTime.Add(48 * time.Hour)
	recent := old.startAnother(t, since, fixture.Dir(t))
	recent.after(0, event.Prompted("# New <b>work</b>\n```", false), event.TurnEnded("Done.", 0), event.Ended(0, "", ""))
	broken := old.startAnother(t, since, fixture.Dir(t))
	fixture.Write(t, broken.run.Journal().Path, `{"v":99,"kind":"launched"}`+"\n")
	fixture.Must(t, os.Chtimes(broken.run.Journal().Path, since, since))

	o := OverviewOf(recent.entries(t), since)
	fixture.WantText(t, o.Text(since), "3 runs since", "New <b>work", "Live work", "unreadable: ", "newer reanchor", "1 earlier run needs an answer", "!Old work")
	for line := range strings.Lines(o.Markdown(since)) {
		if strings.Contains(line, "work") && !strings.HasPrefix(line, "    ") {
			t.Errorf("this is outside a code block: %s", line)
		}
	}
}

// BenchmarkList lists runs of the last day that each changed 20 files in a worktree of their own. One in ten asks a question.
func BenchmarkList(b *testing.B) {
	stateDir := store.StateDir{Dir: b.TempDir()}
	for i := range 300 {
		run, err := stateDir.NewRun()
		fixture.Must(b, err)
		changes := protocol.Changes{Root: fmt.Sprint("/shop-", i), Repo: "/shop/.git"}
		for file := range 20 {
			changes.Files = append(changes.Files, fmt.Sprintf("internal/orders/file%d.go", 15*i+file))
		}
		asks := i%10 == 0
		last := map[bool]string{true: "Which one?", false: "Done."}[asks]
		fixture.Must(b, run.Record(
			event.Launched(&protocol.Launch{ID: "l", Command: []string{"claude"}}), event.Prompted(strings.Repeat("Work. ", 2000), false),
			event.TurnEnded(last, 0), event.Ended(0, "", ""),
			event.Judged("l", Verified, "", protocol.Judgement{Request: "Work.", HasQuestions: asks, Changes: []protocol.Changes{changes}})))
	}
	for b.Loop() {
		entries, err := stateDir.List()
		fixture.Must(b, err)
		ListOf(entries, time.Now()).FittedText(time.Now(), false, 100)
	}
}
