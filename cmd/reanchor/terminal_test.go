package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/brief/handoff"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
)

func commandIn(dir, home string, args ...string) *exec.Cmd {
	cmd := exec.Command("reanchor", args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TERM=xterm", "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// withLiveRun starts the run "night", and returns a function that builds commands in its environment.
func withLiveRun(t *testing.T) func(args ...string) *exec.Cmd {
	dir := t.TempDir()
	reanchor := func(args ...string) *exec.Cmd { return commandIn(dir, dir, args...) }
	fixture.Must(t, reanchor("-d", "--name", "night", "--timeout", "1h", "run", "--", "sh", "-c", "sleep 611 & wait").Run())
	t.Cleanup(func() { _ = reanchor("stop", "night", "--reap").Run() })
	return reanchor
}

func TestColorOnlyOnACapableTerminal(t *testing.T) {
	t.Parallel()
	reanchor := withLiveRun(t)
	for _, name := range []string{"list", "status"} {
		for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
			cmd := reanchor(name)
			cmd.Env = append(cmd.Env, setting)
			term := termtest.Start(t, cmd, 200, 24)
			term.Wait()
			if strings.Contains(term.Output(), "\x1b[") != want {
				t.Errorf("%s with %s: %q", name, setting, term.Output())
			}
		}
		if out, _ := reanchor(name).Output(); strings.Contains(string(out), "\x1b") {
			t.Errorf("%s in a pipe: %q", name, out)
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
		status := term.Wait()
		if status != 0 || term.Termios() != before || !strings.HasSuffix(term.Output(), "\x1b[?25h\x1b[?1049l") {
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

func TestHandoffAsksOnATerminal(t *testing.T) {
	for keys, writes := range map[string]bool{"Y\r": true, "\r": false, "\x04": false} {
		cmd := commandIn(fixture.Repo(t, nil), t.TempDir(), "handoff")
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

func TestLogOutputStripsControlSequencesOnATerminal(t *testing.T) {
	stateDir := store.StateDir{Dir: fixture.Dir(t)}
	run, err := stateDir.NewRun()
	fixture.Must(t, err)
	fixture.Must(t, run.Record(event.Ended(0, "", "")))
	fixture.Write(t, run.OlderOutputLog(), "one\x1b]52;c;aGk=\a\r\ntwo\x1b[")
	fixture.Write(t, run.OutputLog(), "2J three")
	cmd := exec.Command("reanchor", "log", "--output", run.ID())
	cmd.Env = append(cmd.Environ(), "REANCHOR_STATE_DIR="+stateDir.Dir)
	if before := termtest.Start(t, cmd, 80, 24).WaitOutput("three"); strings.ReplaceAll(before, "\r", "") != "one\ntwo " {
		t.Errorf("got %q", before)
	}
}

func TestAnotherUserCannotReadOrAttach(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as a second user")
	}
	// The directory is open to all, so only the modes that reanchor sets keep the other user out.
	dir, err := os.MkdirTemp("/tmp", "reanchor-test-")
	fixture.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	fixture.Must(t, os.Chmod(dir, 0o755))
	shell := func(script string, args ...string) *exec.Cmd {
		cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + dir, "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	program, err := exec.LookPath("reanchor")
	fixture.Must(t, err)
	fixture.Must(t, shell(`cp "$1" . && chmod 755 reanchor`, program).Run())
	if asOtherUser(shell("reanchor --help")).Run() != nil {
		t.Skip("there is no second user here")
	}

	const start = `umask 0; exec reanchor --unattended --name mine --goal PRIVATE run -- sh -c 'reanchor note next PRIVATE; echo ready; read _'`
	owner := termtest.Start(t, shell(start), 80, 24)
	owner.WaitOutput("ready")
	sockets, _ := filepath.Glob(dir + "/.local/state/reanchor/launches/*/attach.sock")
	if len(sockets) != 1 {
		t.Fatalf("sockets: %q", sockets)
	}
	const read = `grep -rI PRIVATE .; reanchor brief mine; reanchor log mine; test -w "$1" && echo PRIVATE socket`
	out, _ := asOtherUser(shell(read, sockets[0])).CombinedOutput()
	if strings.Contains(string(out), "PRIVATE") || !strings.Contains(string(out), "denied") {
		t.Errorf("the other user got:\n%s", out)
	}
	if termtest.Start(t, asOtherUser(shell("exec reanchor attach mine")), 80, 24).Wait() == 0 {
		t.Error("the other user attached")
	}
	owner.Send("\r")
	owner.Wait()
}

func asOtherUser(cmd *exec.Cmd) *exec.Cmd {
	const nobody = 65534
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}
