package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"reanchor/internal/brief/handoff"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
)

func TestHandoffAsksOnATerminal(t *testing.T) {
	for keys, writes := range map[string]bool{"Y\r": true, "\r": false, "\x04": false} {
		cmd := exec.Command("reanchor", "handoff")
		cmd.Dir, cmd.Env = fixture.Repo(t, nil), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
		term := termtest.Start(t, cmd, 200, 40)
		term.WaitOutput("## Key Files")
		term.WaitOutput("[y/N]")
		term.Send(keys)
		status := term.Wait()
		if _, err := os.Stat(filepath.Join(cmd.Dir, handoff.Path)); status != 0 || (err == nil) != writes {
			t.Errorf("after %q: status %d, %v", keys, status, err)
		}
	}
}
