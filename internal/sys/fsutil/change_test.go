package fsutil

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
)

func addLine(old string) (string, error) { return old + "new\n", nil }

func planEdit(t *testing.T) Change {
	dir := fixture.Dir(t)
	fixture.Write(t, dir+"/real", "old\n")
	fixture.Must(t, os.Chmod(dir+"/real", 0o640))
	fixture.Must(t, os.Symlink("real", dir+"/link"))
	change, err := PlanChange(dir, dir+"/link", addLine)
	fixture.Must(t, err)
	return change
}

func TestOfferWritesOnlyOnAYes(t *testing.T) {
	for keys, want := range map[string]error{"Y\n": nil, "\n": errDeclined, "no\n": errDeclined, "\x04": errDeclined} {
		change, terminal := planEdit(t), termtest.New(t, 80, 24)
		terminal.Send(keys)
		err := OfferChanges([]Change{change}, false, terminal.TTY, io.Discard)
		content, _ := readOrEmpty(change.Path)
		info, _ := os.Lstat(change.Path)
		if written := content == change.New; !errors.Is(err, want) || written != (want == nil) {
			t.Errorf("%q: got %v and %q, want %v", keys, err, content, want)
		}
		if info.Mode() != 0o640 || filepath.Base(change.Path) != "real" {
			t.Errorf("%q: got %s with %v, want the link's target and its mode", keys, change.Path, info.Mode())
		}
	}
}

func TestAnEditMadeMeanwhileIsKept(t *testing.T) {
	change := planEdit(t)
	fixture.Write(t, change.Path, "theirs\n")
	err := ApplyChanges([]Change{change})
	if content, _ := readOrEmpty(change.Path); err == nil || content != "theirs\n" {
		t.Errorf("got %v and %q, want an error and no change", err, content)
	}
}

func TestPlanRefusesLinksThatLeadOutOrNowhere(t *testing.T) {
	dir := fixture.Dir(t)
	fixture.Must(t, os.Symlink(fixture.Dir(t)+"/not/yet", dir+"/out"))
	fixture.Must(t, os.Symlink("loop", dir+"/loop"))
	for name, want := range map[string]string{"out": "outside", "out/file": "outside", "loop": "loop of"} {
		if _, err := PlanChange(dir, filepath.Join(dir, name), addLine); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestDiffMasksSecrets(t *testing.T) {
	old := `"API_TOKEN": "q8Zr2LmX0vB7nK4w"` + "\n"
	if got := (Change{"f", old, old + "new\x1b[2J\n"}).unifiedDiff(); strings.Contains(got, "q8Zr2") || !strings.HasSuffix(got, "+new\n") {
		t.Errorf("got %q", got)
	}
}
