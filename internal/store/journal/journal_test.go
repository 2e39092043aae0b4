package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// texts is the simplest fold.
type texts struct{ All []string }

func (t *texts) Apply(e protocol.Event) {
	if e.Kind != protocol.Damaged {
		t.All = append(t.All, e.Text)
	}
}

func newJournal(t *testing.T) Journal { return Journal{filepath.Join(t.TempDir(), "journal.jsonl")} }

func appendText(t *testing.T, j Journal, text string) {
	t.Helper()
	if err := j.Append(protocol.Event{Kind: protocol.TurnEnded, Text: text}); err != nil {
		t.Error(err)
	}
}

func folded(t *testing.T, j Journal) []string {
	t.Helper()
	got, err := Fold[texts](j, "texts")
	fixture.Must(t, err)
	return got.All
}

func TestCutAtAnyByteHidesNothingLater(t *testing.T) {
	j := newJournal(t)
	appendText(t, j, "one")
	appendText(t, j, "twö")
	whole := fixture.ReadFile(t, j.Path)
	for cut := range len(whole) {
		fixture.Write(t, j.Path, whole[:cut])
		appendText(t, j, "after")
		want := append([]string{"one", "twö"}[:strings.Count(whole[:cut], "}")], "after")
		if diff := cmp.Diff(want, folded(t, j)); diff != "" {
			t.Fatalf("cut at %d: %s", cut, diff)
		}
	}
}

func TestGarbledAndResavedLines(t *testing.T) {
	j := newJournal(t)
	fixture.Write(t, j.Path, "\ufeff"+`{"v":1,"kind":"x","text":"a","later_field":1}`+"\r\n\x00\x00junk\n\n[1]\n"+`{"v":1,"kind":"x","text":"b"}`+"\n")
	if diff := cmp.Diff([]string{"a", "b"}, folded(t, j)); diff != "" {
		t.Error(diff)
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	j := newJournal(t)
	var writers sync.WaitGroup
	for i := range 64 {
		writers.Go(func() { appendText(t, j, fmt.Sprint(i, strings.Repeat(" x", 5000))) })
	}
	writers.Wait()
	if got := len(folded(t, j)); got != 64 {
		t.Errorf("got %d events, want 64", got)
	}
}

func TestNewerJournalIsRefusedAndUntouched(t *testing.T) {
	j := newJournal(t)
	const future = `{"v":2,"kind":{"new":"shape"}}` + "\n"
	fixture.Write(t, j.Path, future)
	if _, err := Fold[texts](j, "texts"); !errors.Is(err, ErrNewer) {
		t.Errorf("reading: %v", err)
	}
	err := j.Append(protocol.Event{Kind: protocol.Reset})
	if !errors.Is(err, ErrNewer) || fixture.ReadFile(t, j.Path) != future {
		t.Errorf("writing: %v", err)
	}
}

func TestFoldIgnoresBadSnapshots(t *testing.T) {
	j := newJournal(t)
	var want []string
	for i := range 200 {
		want = append(want, fmt.Sprint("event ", i))
		appendText(t, j, want[i])
		folded(t, j)
	}
	snapshot := j.Path + ".texts"
	good := fixture.ReadFile(t, snapshot)
	for name, content := range map[string]string{
		"good": good, "empty": "", "torn": good[:len(good)/2], "altered": strings.Replace(good, "event 1", "event X", 1),
	} {
		fixture.Write(t, snapshot, content)
		if diff := cmp.Diff(want, folded(t, j)); diff != "" {
			t.Errorf("%s snapshot: %s", name, diff)
		}
	}
	fixture.Write(t, j.Path, "")
	appendText(t, j, "anew")
	if diff := cmp.Diff([]string{"anew"}, folded(t, j)); diff != "" {
		t.Errorf("replaced journal: %s", diff)
	}
}

func TestSecretsAreMaskedBeforeWriting(t *testing.T) {
	j := newJournal(t)
	secret := "ghp_" + strings.Repeat("aB3dE6", 6)
	err := j.Append(
		protocol.Event{Kind: protocol.Prompted, Text: strings.Repeat("x ", MaxText) + secret, Name: secret},
		protocol.Event{Kind: protocol.ProcessSeen, Process: &protocol.Process{Command: "serve " + secret}},
		protocol.Event{Kind: protocol.Launched, Launch: &protocol.Launch{
			Command: []string{"a", secret}, Goal: secret, Pins: []string{secret}, Config: []byte(`{"a":["` + secret + `",1],"b":"\"q\"","notify":["https://example.com/` + secret[8:] + `"]}`),
		}})
	fixture.Must(t, err)
	got := fixture.ReadFile(t, j.Path)
	leaked, keptShape := strings.Contains(got, secret[8:]), strings.Contains(got, `,1],"b":"\"q\"","notify":["https://example.com/[masked]"]}`)
	if leaked || !keptShape || len(got) > MaxText+2000 {
		t.Errorf("got %d bytes, ending in %s", len(got), got[len(got)-600:])
	}
	if info, _ := os.Stat(j.Path); info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %s, want 0600", info.Mode())
	}
}
