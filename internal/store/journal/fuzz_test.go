package journal_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"reanchor/internal/report"
	"reanchor/internal/store/journal"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text/lazyjson"
	"reanchor/protocol"
)

func FuzzJournal(f *testing.F) {
	for _, data := range fixture.ReadAll(f, "../../../testdata/formats/journal-*.jsonl") {
		f.Add(data)
	}
	for _, kind := range declared[string](f, "Kind") {
		const oddFields = `,"count":-1,"text":"\u001b[2J","exit":1,"launch":{},"process":{},"repository":{"dirty":["a"]}`
		start := `{"v":1,"kind":"` + kind + `"`
		f.Add([]byte(start + "}\n" + start + oddFields + "}\n"))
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
func declared[T ~string](t testing.TB, typeName string) (values []T) {
	paths, _ := filepath.Glob("../../../protocol/*.go")
	for _, path := range paths {
		for _, match := range regexp.MustCompile(`(?m)^\t\w+ +`+typeName+` *= "(\w+)"`).FindAllStringSubmatch(fixture.ReadFile(t, path), -1) {
			values = append(values, T(match[1]))
		}
	}
	if len(values) == 0 {
		t.Fatalf("no constant of type %q", typeName)
	}
	return values
}

func anyEvents(t *testing.T) *rapid.Generator[[]protocol.Event] {
	return eventsOf(t, declared[protocol.Kind](t, "Kind"), declared[protocol.Reason](t, "Reason"))
}

func eventsOf(t *testing.T, kinds []protocol.Kind, reasons []protocol.Reason) *rapid.Generator[[]protocol.Event] {
	kind, reason, name := rapid.SampledFrom(kinds), rapid.SampledFrom(append(reasons, "")), rapid.SampledFrom(declared[string](t, ""))
	word := rapid.SampledFrom([]string{"", "a", "never b"})
	event := rapid.Custom(func(t *rapid.T) protocol.Event {
		n, text, id := rapid.IntRange(0, 2).Draw(t, "number"), word.Draw(t, "text"), word.Draw(t, "id")
		at := time.Unix(int64(n), 0).UTC()
		e := protocol.Event{
			Time: at, Kind: kind.Draw(t, "kind"), Reason: reason.Draw(t, "reason"), Name: name.Draw(t, "name"),
			Session: word.Draw(t, "session"), Subagent: word.Draw(t, "subagent"),
			ID: id, Parent: word.Draw(t, "parent"), Text: text, Path: text, Dir: id, Digest: text, Count: int64(n),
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

// A snapshot is the state as JSON, so the fold must continue from it as from the original.
func TestFoldSurvivesSnapshot(t *testing.T) {
	// Events that depend on each other meet more often in a small set.
	relatedKinds := []protocol.Kind{
		protocol.Launched, protocol.AgentExited, protocol.SessionStarted, protocol.Compacting, protocol.Reset, protocol.Briefed,
		protocol.SubagentStarted, protocol.SubagentEnded, protocol.TurnEnded, protocol.Prompted, protocol.Transcribed,
		protocol.Withdrawn, protocol.GoalSet, protocol.CommandStarted, protocol.CommandEnded, protocol.FileRead, protocol.FileEdited,
		protocol.ProcessSeen, protocol.ProcessEnded, protocol.ServiceStarted, protocol.ServiceStopped, protocol.RepositoryFound,
	}
	related := eventsOf(t, relatedKinds, []protocol.Reason{protocol.Compaction, protocol.Clear, protocol.Resume, protocol.Check})
	for _, events := range []*rapid.Generator[[]protocol.Event]{anyEvents(t), related} {
		fixture.Property(t, func(t *rapid.T) {
			var straight, restored state.State
			for _, e := range events.Draw(t, "events") {
				straight.Apply(e)
				restored.Apply(e)
				snapshot := encoded(restored)
				restored = state.State{}
				if err := lazyjson.Decode([]byte(snapshot), &restored); err != nil {
					t.Fatal(err)
				}
			}
			if want, got := encoded(straight), encoded(restored); want != got {
				t.Fatal(cmp.Diff(want, got))
			}
		})
	}
}

func TestTruncatedJournalFoldsItsWholeLines(t *testing.T) {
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

// The journal's reader and writer take shortcuts, which must not show in what is stored or read.
func TestEventsAreStoredAsEncodingJSONWouldStoreThem(t *testing.T) {
	for _, data := range fixture.ReadAll(t, "../../../testdata/formats/journal-*.jsonl") {
		for line := range bytes.Lines(data) {
			var got, want protocol.Event
			fixture.Must(t, errors.Join(lazyjson.Decode(line, &got), json.Unmarshal(line, &want)))
			var written, compared bytes.Buffer
			fixture.Must(t, lazyjson.Encode(&written, &got))
			json.HTMLEscape(&compared, bytes.TrimSpace(written.Bytes()))
			if !cmp.Equal(got, want) || compared.String() != encoded(want) {
				t.Errorf("read %s\nwrote %s", line, &written)
			}
		}
	}
}

func TestALongJournalIsReadOnceForBothSnapshots(t *testing.T) {
	j := journal.Journal{Path: filepath.Join(t.TempDir(), "journal.jsonl")}
	sample := fixture.ReadFile(t, "../../../testdata/formats/journal-v1-full.jsonl")
	fixture.Write(t, j.Path, strings.Repeat(sample+"garbled\n", 1<<20/len(sample)+1))
	var want state.State
	var wantCurrent state.Current
	_, err := j.Read(0, func(e protocol.Event) { want.Apply(e); wantCurrent.Apply(e) })
	fixture.Must(t, err)

	fold := func(name string) (*state.Current, error) {
		var whole state.State
		return journal.FoldPart(j, name, journal.Whole[state.Current]{Name: "state", Value: &whole, Part: &whole.Current})
	}
	current, err := fold("now")
	fixture.Must(t, err)
	_, snapshot, _ := strings.Cut(fixture.ReadFile(t, j.Path+".state"), "\n")
	if diff := cmp.Diff([]string{encoded(wantCurrent), encoded(want)}, []string{encoded(current), snapshot}); diff != "" {
		t.Error(diff)
	}

	fixture.Write(t, j.Path, fixture.ReadFile(t, j.Path)+`{"v":2,"kind":"new"}`+"\n")
	if _, err := fold("other"); !errors.Is(err, journal.ErrNewer) {
		t.Errorf("a newer event at the end gave %v", err)
	}
}

// FoldPart takes the Current out of a State, so the State's own rules must leave it alone.
func TestAStateHasTheCurrentOfItsEvents(t *testing.T) {
	events := anyEvents(t)
	fixture.Property(t, func(t *rapid.T) {
		var whole state.State
		var part state.Current
		for _, e := range events.Draw(t, "events") {
			whole.Apply(e)
			part.Apply(e)
		}
		for i := range whole.Unread {
			whole.Unread[i].Number = 0 // Only a State sets and reads it.
		}
		if diff := cmp.Diff(encoded(part), encoded(whole.Current)); diff != "" {
			t.Fatal(diff)
		}
	})
}
