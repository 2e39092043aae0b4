package journal_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"reanchor/internal/report"
	"reanchor/internal/store/journal"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func FuzzJournal(f *testing.F) {
	for _, data := range fixture.ReadAll(f, "../../../testdata/formats/journal-*.jsonl") {
		f.Add(data)
	}
	for _, kind := range declared(f, "Kind") {
		f.Add([]byte(`{"v":1,"kind":"` + kind + `"}` + "\n" + `{"v":1,"kind":"` + kind + `","count":-1,"text":"\u001b[2J","exit":1,"launch":{},"process":{},"repository":{"dirty":["a"]}}` + "\n"))
	}
	j := journal.Journal{Path: filepath.Join(f.TempDir(), "journal.jsonl")}
	f.Fuzz(func(t *testing.T, data []byte) {
		fixture.Write(t, j.Path, string(data))
		var s state.State
		_, err := j.Read(0, func(e protocol.Event) {
			s.Apply(e)
			if bytes.ContainsRune([]byte(report.LogLine(e)), '\x1b') {
				t.Fatalf("an escape in %q", report.LogLine(e))
			}
		})
		if err != nil && !errors.Is(err, journal.ErrNewer) {
			t.Fatal(err)
		}
	})
}

// declared reads the protocol's constants of a type from its source, so that a new one is tried too.
func declared(t testing.TB, typeName string) (values []string) {
	paths, _ := filepath.Glob("../../../protocol/*.go")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		fixture.Must(t, err)
		for _, match := range regexp.MustCompile(`(?m)^\t\w+ +`+typeName+` *= "(\w+)"`).FindAllSubmatch(source, -1) {
			values = append(values, string(match[1]))
		}
	}
	if len(values) == 0 {
		t.Fatalf("no constant of type %q", typeName)
	}
	return values
}

func anyEvents(t *testing.T) *rapid.Generator[[]protocol.Event] {
	kind, reason, name := rapid.SampledFrom(declared(t, "Kind")), rapid.SampledFrom(append(declared(t, "Reason"), "")), rapid.SampledFrom(declared(t, ""))
	word := rapid.SampledFrom([]string{"", "a", "never b"})
	event := rapid.Custom(func(t *rapid.T) protocol.Event {
		n, text, id := rapid.IntRange(0, 2).Draw(t, "number"), word.Draw(t, "text"), word.Draw(t, "id")
		at := time.Unix(int64(n), 0).UTC()
		e := protocol.Event{
			Time: at, Kind: protocol.Kind(kind.Draw(t, "kind")), Reason: protocol.Reason(reason.Draw(t, "reason")), Name: name.Draw(t, "name"),
			Session: word.Draw(t, "session"), Subagent: word.Draw(t, "subagent"), ID: id, Parent: id, Text: text, Path: text, Dir: id, Digest: text, Count: int64(n),
		}
		if rapid.Bool().Draw(t, "filled") {
			e.Exit, e.Until, e.Tokens = &n, at, protocol.Tokens{Context: int64(n), Window: 2, Spent: 1}
			e.Steps, e.Launch = []protocol.Step{{Action: protocol.Push, Target: text}}, &protocol.Launch{ID: id, Goal: text, Pins: []string{text}}
			e.Repository = &protocol.Repository{Root: id, Dirty: []string{text}, Marks: []string{id}}
			e.Process = &protocol.Process{ProcessID: protocol.ProcessID{PID: n, Start: id}, Command: text}
		}
		return e
	})
	return rapid.SliceOfN(event, 30, 60)
}

func encoded(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func TestTheSnapshotEqualsTheFold(t *testing.T) {
	events := anyEvents(t)
	fixture.Property(t, func(t *rapid.T) {
		straight, restored := &state.State{}, &state.State{}
		for i, e := range events.Draw(t, "events") {
			straight.Apply(e)
			restored.Apply(e)
			if i%5 == 0 {
				snapshot := encoded(restored)
				restored = (&state.State{})
				if json.Unmarshal([]byte(snapshot), restored) != nil {
					t.Fatalf("cannot read %s", snapshot)
				}
			}
		}
		if want, got := encoded(straight), encoded(restored); want != got {
			t.Fatal(cmp.Diff(want, got))
		}
	})
}

func TestAJournalCutAtAnyByteFoldsAsItsWholeLines(t *testing.T) {
	events, j := anyEvents(t), journal.Journal{Path: filepath.Join(t.TempDir(), "journal.jsonl")}
	fixture.Property(t, func(r *rapid.T) {
		var lines string
		all := events.Draw(r, "events")
		for _, e := range all {
			lines += encoded(e) + "\n"
		}
		fixture.Write(t, j.Path, lines)
		_, err := journal.Fold[state.State](j, "state") // This leaves a snapshot from past the cut.
		fixture.Must(t, err)
		cut := []byte(lines[:len(lines)-rapid.IntRange(0, len(lines)).Draw(r, "lost")])
		fixture.Write(t, j.Path, string(cut))
		want := &state.State{}
		for _, e := range all[:bytes.Count(cut, []byte("\n"))] {
			want.Apply(e)
		}
		if got, err := journal.Fold[state.State](j, "state"); err != nil || encoded(got) != encoded(want) {
			r.Fatal(err, cmp.Diff(encoded(want), encoded(got)))
		}
	})
}
