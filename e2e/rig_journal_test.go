package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/protocol"
)

// events returns the latest run's events of one kind, or none if there is no run yet.
func (w *workspace) events(kind protocol.Kind) []protocol.Event {
	w.Helper()
	var events []protocol.Event
	for line := range strings.Lines(w.tryReanchor("log", "--json").stdout) {
		var event protocol.Event
		w.must(json.Unmarshal([]byte(line), &event))
		if event.Kind == kind {
			events = append(events, event)
		}
	}
	return events
}

func (w *workspace) wantEvents(kind protocol.Kind, n int) {
	w.Helper()
	if got := w.events(kind); len(got) != n {
		w.Errorf("%d %s events, want %d: %+v", len(got), kind, n, got)
	}
}

// wantReasons checks the reasons of all the events of a kind.
func (w *workspace) wantReasons(kind protocol.Kind, want ...protocol.Reason) {
	w.Helper()
	var got []protocol.Reason
	for _, e := range w.events(kind) {
		got = append(got, e.Reason)
	}
	wantSlice(w, "reasons of "+string(kind), got, want...)
}

// logJournals logs the end of each journal, since a failure may be hard to reproduce.
func (w *workspace) logJournals() {
	const shown = 12 << 10
	paths, _ := filepath.Glob(filepath.Join(w.state, "runs/*/journal.jsonl"))
	for _, path := range paths {
		if journal, err := os.ReadFile(path); err == nil {
			w.Logf("the end of %s:\n%s", path, journal[max(0, len(journal)-shown):])
		}
	}
}

// awaitEvent waits for the nth event of a kind, counting from one.
func (w *workspace) awaitEvent(kind protocol.Kind, n int) protocol.Event {
	w.Helper()
	var events []protocol.Event
	w.eventually("the event "+string(kind), func() bool {
		events = w.events(kind)
		return len(events) >= n
	})
	return events[n-1]
}

// sessionID returns the id of the run's first session.
func (w *workspace) sessionID() string { return w.awaitEvent(protocol.SessionStarted, 1).Session }

func (w *workspace) runIDs() []string {
	w.Helper()
	var runs []struct {
		ID string `json:"id"`
	}
	w.must(json.Unmarshal([]byte(w.reanchor("list", "--json").stdout), &runs))
	var ids []string
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func (w *workspace) wantRuns(n int) {
	w.Helper()
	if ids := w.runIDs(); len(ids) != n {
		w.Errorf("runs = %v, want %d", ids, n)
	}
}

// wantSessions checks how many different sessions the latest run has had.
func (w *workspace) wantSessions(n int) {
	w.Helper()
	distinct := map[string]bool{}
	for _, e := range w.events(protocol.SessionStarted) {
		distinct[e.Session] = true
	}
	wantEqual(w, "sessions", len(distinct), n)
}

// journalPath returns the path of the only run's journal.
func (w *workspace) journalPath() string { return w.onlyMatch(w.state, "runs/*/journal.jsonl") }

// reportText returns the output of `reanchor report`, whose exit status depends on the outcome.
func (w *workspace) reportText(flags ...string) namedText {
	return w.expect("the report", w.tryReanchor(append([]string{"report"}, flags...)...).stdout)
}

// report is the output of `reanchor report --json`.
type report struct {
	Outcome string
	Files   []reportedFile
	Checks  []struct {
		Freshness string
		Exit      int
	}
	Claim   string
	Handoff string `json:"incomplete_handoff"`
}

type reportedFile struct{ Path string }

// wantOutcome checks the latest run's outcome, and that sourceFile is among its changes.
func (w *workspace) wantOutcome(outcome string) report {
	w.Helper()
	out := w.reportText("--json").body
	var r report
	w.must(json.Unmarshal([]byte(out), &r))
	if r.Outcome != outcome || !slices.Contains(r.Files, reportedFile{sourceFile}) {
		w.Errorf("want the outcome %s and a change to %s:\n%s", outcome, sourceFile, out)
	}
	return r
}
