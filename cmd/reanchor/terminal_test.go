package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
)

// withLiveRun starts the run "night", and gives what makes commands beside it.
func withLiveRun(t *testing.T) func(args ...string) *exec.Cmd {
	dir := t.TempDir()
	reanchor := func(args ...string) *exec.Cmd {
		cmd := exec.Command("reanchor", args...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TERM=xterm", "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	fixture.Must(t, reanchor("-d", "--name", "night", "--timeout", "1h", "run", "--", "sh", "-c", "sleep 611 & wait").Run())
	t.Cleanup(func() { _ = reanchor("stop", "night", "--reap").Run() })
	return reanchor
}

func TestColorOnlyOnACapableTerminal(t *testing.T) {
	t.Parallel()
	reanchor := withLiveRun(t)
	for _, command := range []string{"list", "status"} {
		for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
			cmd := reanchor(command)
			cmd.Env = append(cmd.Env, setting)
			term := termtest.Start(t, cmd, 200, 24)
			term.Wait()
			if strings.Contains(term.Output(), "\x1b[") != want {
				t.Errorf("%s with %s: %q", command, setting, term.Output())
			}
		}
		if out, _ := reanchor(command).Output(); strings.Contains(string(out), "\x1b") {
			t.Errorf("%s in a pipe: %q", command, out)
		}
	}
}

func TestWatchRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	reanchor := withLiveRun(t)
	for _, key := range []string{"q", "\x03", ""} {
		term, cmd := termtest.New(t, 60, 10), reanchor("status", "--watch")
		before := term.Termios()
		term.Start(cmd)
		term.WaitScreen("sleep 611")
		term.Resize(20, 2)
		term.WaitScreen("and 2 more lines")
		term.Send(key)
		if key == "" {
			fixture.Must(t, cmd.Process.Signal(syscall.SIGTERM))
		}
		if status := term.Wait(); status != 0 || term.Termios() != before || !strings.HasSuffix(term.Output(), "\x1b[?25h\x1b[?1049l") {
			t.Errorf("after %q: status %d, output %q", key, status, term.Output())
		}
	}
}

func TestWaitAndWatchFollowARunToItsEnd(t *testing.T) {
	t.Parallel()
	reanchor := withLiveRun(t)
	plain := reanchor("status", "--watch")
	plain.Env = append(plain.Env, "TERM=dumb")
	waiter, watcher := termtest.Start(t, reanchor("wait"), 200, 24), termtest.Start(t, plain, 200, 24)
	waiter.WaitOutput("waiting for run night to end, until ")
	watcher.WaitOutput("night  running")
	fixture.Must(t, reanchor("stop", "--reap").Run())
	watcher.WaitOutput("night  ended")
	waiter.Wait()
	if watcher.Wait() != 0 || strings.Contains(watcher.Output(), "\x1b") {
		t.Errorf("the watch printed %q", watcher.Output())
	}
}
