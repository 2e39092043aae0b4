package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

// These are how reanchor's texts for the model begin.
const (
	briefHeading    = "# reanchor brief"
	heldNotice      = "reanchor held" // the guard has stopped a call
	restartPrompt   = "Your last turn was cut short"
	sendBackHeading = "[reanchor] Not done yet" // the gate sends the agent back to work
	turnNoteHeading = "[reanchor] Since"        // something has changed between two turns
)

// mainRequests returns the main conversation's requests, without those for summaries and titles.
func (w *workspace) mainRequests() fakemodel.Requests {
	return w.model.Requests().Parent().Of(fakemodel.Main)
}

// requests returns the requests of one kind, including those of subagents.
func (w *workspace) requests(kind fakemodel.Kind) fakemodel.Requests {
	return w.model.Requests().Of(kind)
}

func last[T any](all []T) T { return all[len(all)-1] }

func (w *workspace) wantRequests(n int) {
	w.Helper()
	if got := len(w.mainRequests()); got != n {
		w.Errorf("the agent made %d requests, want %d; the model last read:\n%s", got, n, w.lastMessages().body)
	}
}

// wantMessages returns the texts that begin with heading in the last request. There must be exactly n.
func (w *workspace) wantMessages(heading string, n int) []namedText {
	w.Helper()
	steps := w.mainRequests()
	var texts []namedText
	for _, message := range last(steps).Messages {
		// Claude Code repeats a blocking hook's reason, after the hook's command.
		message = strings.ReplaceAll(message, `hook claude": `+heading, "")
		for _, rest := range strings.Split(message, heading)[1:] {
			texts = append(texts, w.expect(heading, heading+rest))
		}
	}
	if len(texts) != n {
		w.Fatalf("the model was told %q %d times, want %d; it last read:\n%s", heading, len(texts), n, w.lastMessages().body)
	}
	return texts
}

// brief returns the brief in a request, which must contain exactly one.
func (w *workspace) brief(request fakemodel.Request) namedText {
	w.Helper()
	if n := strings.Count(request.Text(), briefHeading); n != 1 {
		w.Fatalf("the request holds %d briefs, want 1; it ends with:\n%s", n, last(request.Messages))
	}
	var body string
	for _, message := range request.Messages {
		if _, rest, found := strings.Cut(message, briefHeading); found {
			// Claude Code wraps a hook's answer in a tag.
			body, _, _ = strings.Cut(rest, "</system-reminder>")
		}
	}
	return w.expect("the brief", briefHeading+body)
}

// briefWith returns the brief in the first request that contains prompt.
func (w *workspace) briefWith(prompt string) namedText {
	w.Helper()
	return w.brief(w.requestWith(prompt))
}

// briefs returns the brief that followed each of the main conversation's n compactions.
func (w *workspace) briefs(n int) []namedText {
	w.Helper()
	requests := w.model.Requests().Parent().AfterCompaction()
	if len(requests) != n {
		w.Fatalf("the agent went on after %d compactions, want %d", len(requests), n)
	}
	briefs := make([]namedText, n)
	for i, request := range requests {
		briefs[i] = w.brief(request)
	}
	return briefs
}

// requestWith returns the main conversation's first request that contains prompt. It fails the test if there is
// none.
func (w *workspace) requestWith(prompt string) fakemodel.Request {
	w.Helper()
	for _, request := range w.mainRequests() {
		if strings.Contains(request.Text(), prompt) {
			return request
		}
	}
	w.Fatalf("no request holds %q", prompt)
	return fakemodel.Request{}
}

func (w *workspace) requestText(prompt string) namedText {
	w.Helper()
	return w.expect("the first request with "+prompt, w.requestWith(prompt).Text())
}

// lastMessages returns the end of the main conversation, which has the last tool result.
func (w *workspace) lastMessages() namedText { return w.lastMessagesOf(w.model.Requests().Parent()) }

func (w *workspace) lastMessagesOf(requests fakemodel.Requests) namedText {
	w.Helper()
	steps := requests.Of(fakemodel.Main)
	if len(steps) == 0 {
		w.Fatal("the model got no request")
	}
	// An agent may follow a result with a reminder.
	messages := last(steps).Messages
	return w.expect("what the model last read", strings.Join(messages[max(0, len(messages)-2):], "\n"))
}

func (w *workspace) awaitRequests(what string, done func(fakemodel.Requests) bool) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), waitTimeout)
	defer cancel()
	if w.model.Wait(ctx, done) != nil {
		w.Fatalf("gave up waiting for %s", what)
	}
}

func (w *workspace) awaitMainRequests(n int) {
	w.Helper()
	w.awaitRequests(fmt.Sprint("request ", n), func(rs fakemodel.Requests) bool { return len(rs.Of(fakemodel.Main)) == n })
}

// awaitCompaction waits until a conversation has gone on after a compaction.
func (w *workspace) awaitCompaction() {
	w.Helper()
	w.awaitRequests("a compaction", func(rs fakemodel.Requests) bool { return len(rs.AfterCompaction()) > 0 })
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func wantSlice[T comparable](t testing.TB, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// namedText is a text to check, with the name that a failure calls it by.
type namedText struct {
	t          *testing.T
	what, body string
}

func (w *workspace) expect(what, body string) namedText { return namedText{w.T, what, body} }

func (w *workspace) file(name string) namedText {
	w.Helper()
	return w.expect(name, w.read(name))
}

// output returns the standard output of reanchor, which must succeed.
func (w *workspace) output(args ...string) namedText {
	w.Helper()
	return w.expect("reanchor "+strings.Join(args, " "), w.reanchor(args...).stdout)
}

func (x namedText) has(wanted ...string) namedText {
	x.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(x.body, want) {
			x.t.Errorf("%s lacks %q:\n%s", x.what, want, x.body)
		}
	}
	return x
}

func (x namedText) lacks(unwanted ...string) namedText {
	x.t.Helper()
	for _, s := range unwanted {
		if strings.Contains(x.body, s) {
			x.t.Errorf("%s has %q:\n%s", x.what, s, x.body)
		}
	}
	return x
}

func (x namedText) equals(want string) {
	x.t.Helper()
	if x.body != want {
		x.t.Errorf("%s is %q, want %q", x.what, x.body, want)
	}
}

func (x namedText) isJSON() {
	x.t.Helper()
	if !json.Valid([]byte(x.body)) {
		x.t.Errorf("%s is not one JSON value:\n%s", x.what, x.body)
	}
}

func (x namedText) hasInOrder(wanted ...string) namedText {
	x.t.Helper()
	rest := x.body
	for _, want := range wanted {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			x.t.Errorf("%s lacks %q in the order %q:\n%s", x.what, want, wanted, x.body)
			break
		}
	}
	return x
}

// section returns the part of a brief under one heading.
func (x namedText) section(title string) namedText {
	x.t.Helper()
	_, rest, found := strings.Cut(x.body, "\n## "+title)
	if !found {
		x.t.Fatalf("%s has no section %q:\n%s", x.what, title, x.body)
	}
	body, _, _ := strings.Cut(rest, "\n## ")
	return namedText{x.t, "the section " + title, body}
}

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
