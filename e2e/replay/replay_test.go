package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/testkit/fixture"
)

func TestReplayPrintsTheFindingsAndRunsNothing(t *testing.T) {
	for _, name := range []string{store.LaunchVariable, "XDG_CONFIG_HOME", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED"} {
		t.Setenv(name, "") // The player sets them, and this restores them.
	}
	ran := filepath.Join(t.TempDir(), "ran")
	t.Setenv("RAN", ran)
	var out strings.Builder
	fixture.Must(t, replayFolder("testdata", &out))
	fixture.Golden(t, "testdata/output.golden", out.String())
	if fsutil.Exists(ran) {
		t.Error("a command of the session was run")
	}
}

func TestAFolderWithoutSessionsIsAnError(t *testing.T) {
	for folder, want := range map[string]string{t.TempDir(): "holds no .jsonl transcript", "absent": "no such file"} {
		if err := replayFolder(folder, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
