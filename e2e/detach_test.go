package e2e

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

const detachKey = "\x1c"

func TestDetachedScreenWorksAndRepaints(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(sh("echo done >worked"), say("Nobody saw this."), say("Second answer."))
		id := w.detach(w.agent.name, goal)
		w.awaitFile("worked")
		w.awaitEvent(protocol.TurnEnded, 1)

		s := w.newScreen()
		before := s.Termios()
		s.Start(w.command(reanchorPath(), "attach", id))
		s.awaitAgent()
		s.WaitScreen("Nobody saw this.")
		s.awaitIdle()
		s.turn("Back again.")
		s.Send(detachKey)
		w.wantStatus(s.Wait(), 0)
		s.wantRestored(before)

		s = w.attach() // of the same size
		s.WaitScreen("Second answer.")
	})
}

func TestUnattendedAgentOutlivesItsTerminal(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(say("Before the hangup."))
		s := w.interactive("--unattended")
		s.turn(goal)
		s.HangUp()
		s.Wait()

		s = w.attach()
		s.WaitScreen("Before the hangup.")
		s.turn("Back again.")
		w.requestWith("Back again.")
	})
}

// bash returns reanchor's arguments for running a script as the agent.
func bash(script string, flags ...string) []string {
	return append(flags, "run", "--", "bash", "-c", script)
}

// awaitCleanUp waits until the launch's directory is removed, and returns the captured output.
func awaitCleanUp(w *workspace) string {
	w.Helper()
	w.eventually("the launch to be cleaned up", func() bool {
		launches, err := os.ReadDir(filepath.Join(w.state, "launches"))
		return err == nil && len(launches) == 0
	})
	output, _ := os.ReadFile(outputLog(w)) // a silent run has none
	return string(output)
}

func outputLog(w *workspace) string {
	return filepath.Join(w.state, "runs", w.runIDs()[0], "output.log")
}

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

const waitForGoFile = `until test -e go; do sleep 0.02; done; `

func TestDetachedCommandGetsItsInputAndIsCaptured(t *testing.T) {
	w := newWorkspace(t)
	input := randomBytes(1 << 20)
	cmd := w.command(reanchorPath(), bash(`cat >got; echo out; echo err >&2; exit 3`, "-d")...)
	cmd.Stdin = bytes.NewReader(input)
	w.must(cmd.Run())
	w.expect("the output", awaitCleanUp(w)).has("out\nerr\n")
	w.wantStatus(*w.awaitEvent(protocol.Ended, 1).Exit, 3)
	info, err := os.Stat(outputLog(w))
	w.must(err)
	wantEqual(w, "the log's mode", info.Mode(), 0o600)
	wantEqual(w, "the input arrived intact", w.read("got") == string(input), true)
	w.expect("the refusal", w.tryReanchor("attach").stderr).has("is not running")
}

func TestDetachReportsAProgramThatCannotRun(t *testing.T) {
	w := newWorkspace(t)
	w.writeScript("broken", "#!/no/such/interpreter\n")
	r := w.tryReanchor("-d", "run", "--", "./broken")
	w.wantStatus(r.status, 127)
	w.expect("the output", r.stdout+r.stderr).has("cannot run").lacks(w.runIDs()[0] + "\n")
}

func TestAttachFollowsOutputUnderALongPath(t *testing.T) {
	w := newWorkspace(t)
	w.state = w.path(strings.Repeat("long", 40))
	w.setEnv("REANCHOR_STATE_DIR=" + w.state)
	w.detach(bash(`echo early; ` + waitForGoFile + `echo late; exit 4`)...)
	sockets, _ := filepath.Glob(filepath.Join(w.state, "launches", "*", "attach.sock"))
	if info, err := os.Stat(strings.Join(sockets, "")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("socket = %v, %v; want mode 600", info, err)
	}
	s := w.attach()
	s.WaitOutput("early")
	s.Send("\x03")
	w.wantStatus(s.Wait(), 0)

	s = w.attach()
	s.WaitOutput("early")
	w.write("go", "")
	s.WaitOutput("late")
	w.wantStatus(s.Wait(), 4)
}

func TestAttachRefusals(t *testing.T) {
	w := newWorkspace(t)
	w.detach(bash(reanchorPath()+` attach 2>refusal; echo >tried; `+waitForGoFile, "--pty=always")...)
	w.awaitFile("tried")
	w.file("refusal").has("only a person")
	w.expect("an attempt with no terminal", w.tryReanchor("attach").stderr).has("needs a terminal")

	s := w.startOnScreen(reanchorPath(), bash(`echo ready; `+waitForGoFile, "--name=ordinary")...)
	s.WaitOutput("ready")
	r := w.tryReanchor("attach", "ordinary")
	w.wantStatus(r.status, 1)
	w.expect("an attempt on an ordinary run", r.stderr).has("-d or --unattended")
}

func TestAttachTakesOverRestoresModesAndResizes(t *testing.T) {
	w := newWorkspace(t)
	w.detach(bash(`stty -icanon -echo -isig; printf '\e[?1049h\e[?2004h\e[>1u\e[5;7H\e[6n'; head -c 6 >reply
		trap 'resized=1' WINCH # bash drops a signal that comes while its trap runs
		echo >asked
		until test -e go; do test "$resized" && resized= && echo "size $(stty size)."; sleep 0.02; done
		head -c 14 >keys; exit 5`, "--pty=always")...)
	w.awaitFile("asked")
	w.file("reply").has("\x1b[5;7R")

	first := w.attach()
	first.WaitOutput("\x1b[?1049h\x1b[>1u\x1b[?2004h")
	first.WaitOutput("size 50 140.")
	first.Resize(90, 20)
	first.WaitOutput("size 20 90.")

	second := w.attach()
	first.WaitOutput("another terminal")
	second.WaitOutput("size 50 140.")
	second.Send("\x1b[200~" + detachKey + "\x1b[201~\x1b[92;5u")
	for _, s := range []screen{first, second} {
		w.wantStatus(s.Wait(), 0)
		s.wantModesOff()
	}

	third := w.attach()
	third.WaitOutput("size 50 1") // The program is asked to redraw although the size is unchanged.
	w.write("go", "")
	third.Send("x")
	w.wantStatus(third.Wait(), 5)
	w.file("keys").equals("\x1b[200~" + detachKey + "\x1b[201~x")
}

func TestStoppedAttachClientDoesNotBlockTheAgent(t *testing.T) {
	w := newWorkspace(t)
	w.detach(bash(`echo ready; ` + waitForGoFile + `yes "$(printf %0999d 0)" | head -c 30000000
		echo the end; echo >printed; until test -e quit; do sleep 0.02; done`)...)
	cmd := w.command(reanchorPath(), "attach")
	out, err := os.Create(w.path("seen"))
	w.must(err)
	defer out.Close()
	cmd.Stdout = out
	w.must(cmd.Start())
	w.awaitFile(out.Name())
	w.must(cmd.Process.Signal(syscall.SIGSTOP))
	w.write("go", "")
	w.awaitFile("printed")
	w.must(cmd.Process.Signal(syscall.SIGCONT))
	w.write("quit", "")
	w.must(cmd.Wait())
	if seen := w.read(out.Name()); !strings.Contains(seen, "output was skipped") || !strings.HasSuffix(seen, "the end\n") {
		t.Errorf("the client saw %d bytes, ending in %q", len(seen), seen[len(seen)-40:])
	}
	latest, older := len(awaitCleanUp(w)), len(w.read(outputLog(w)+".1"))
	if max(latest, older) > 8<<20 {
		t.Errorf("the logs have %d and %d bytes, want at most 8 MiB each", latest, older)
	}
}

func TestUnattendedStreamsAreByteExact(t *testing.T) {
	w := newWorkspace(t)
	input := randomBytes(10 << 20)
	var stdout, stderr bytes.Buffer
	cmd := w.command(reanchorPath(), bash(`cat; echo e >&2; exit 7`, "--unattended")...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	_ = cmd.Run()
	w.wantStatus(cmd.ProcessState.ExitCode(), 7)
	if !bytes.Equal(stdout.Bytes(), input) || !strings.HasPrefix(stderr.String(), "e\n") {
		t.Errorf("got %d bytes and stderr %q, want the input and e", stdout.Len(), &stderr)
	}
}

func TestUnattendedRunTakesCtrlC(t *testing.T) {
	for _, pty := range []string{"auto", "never"} {
		t.Run(pty, func(t *testing.T) {
			w := newWorkspace(t)
			// It waits in a builtin, because bash can lose an interrupt that comes while it starts a child.
			s := w.startOnScreen(reanchorPath(), bash(`trap 'exit 9' INT; echo ready; while :; do read -t 1; done`, "--unattended", "--pty="+pty)...)
			s.WaitOutput("ready")
			s.Send("\x03")
			w.wantStatus(s.Wait(), 9)
		})
	}
}

func TestUnattendedRunOutlivesAKilledClient(t *testing.T) {
	w := newWorkspace(t)
	s := w.interactiveShell()
	s.Send(reanchorPath() + ` --unattended run -- bash -c 'printf "\e[?1000h"; read; ` + waitForGoFile + `echo alive$?'` + "\r")
	s.WaitOutput("\x1b[?1000h")
	s.Send("\x1a")
	s.WaitOutput("Stopped")
	s.Send("jobs -p >client; fg\r")
	s.WaitOutput("\x1b[?1000h")
	s.Send("line\r")
	s.WaitOutput("line")
	client, err := strconv.Atoi(strings.TrimSpace(w.read("client")))
	w.must(err)
	w.must(syscall.Kill(client, syscall.SIGKILL))
	s.WaitOutput("\x1b[?1000l")
	w.write("go", "")
	w.expect("the output", awaitCleanUp(w)).has("alive0")
}

func TestUnattendedRunFinishesItsFileAfterAHangup(t *testing.T) {
	w := newWorkspace(t)
	s := w.startOnScreen("bash", "-c", `exec "$0" --unattended run -- bash -c "$1" >result`,
		reanchorPath(), `echo one; echo ready >&2; `+waitForGoFile+`echo two`)
	s.WaitOutput("ready")
	s.HangUp()
	s.Wait()
	w.write("go", "")
	awaitCleanUp(w)
	w.file("result").equals("one\ntwo\n")
}

func TestKilledHostOrAttachServerEndsTheAgent(t *testing.T) {
	for _, name := range []string{"host auto", "host always", "server auto", "server always"} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			victim, pty, _ := strings.Cut(name, " ")
			w.detach(bash(waitForGoFile, "--pty="+pty)...)
			host, agent := w.awaitEvent(protocol.HostStarted, 1).Process, w.awaitEvent(protocol.AgentStarted, 1).Process
			pid := host.PID
			if victim == "server" {
				pid = host.Parent
			}
			w.must(syscall.Kill(pid, syscall.SIGKILL))
			w.eventually("the agent and the host to end", func() bool { return !procs.Alive(agent.ProcessID) && !procs.Alive(host.ProcessID) })
		})
	}
}

func TestAsFirstProcessOfAContainer(t *testing.T) {
	container := []string{"--user", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"}
	// The orphan's entry in /proc stays until it is reaped.
	const script = `trap 'echo >saved; exit 6' TERM; (sleep 0.05 & echo $! >orphan)
		while test -e /proc/$(cat orphan); do sleep 0.02; done; kill -TERM 1; ` + waitForGoFile
	for _, flag := range []string{"--pty=auto", "--unattended", "-d"} {
		args := slices.Concat(container, []string{reanchorPath()}, bash(script, flag))
		t.Run(flag, func(t *testing.T) {
			w := newWorkspace(t)
			w.requireNamespace(append(container, "true")...)
			w.wantStatus(w.run("unshare", args...).status, 6)
			w.read("saved")

			s := w.startOnScreen("unshare", args...)
			w.wantStatus(s.Wait(), 6)
		})
	}
}

func TestTerminalIsResetBeforeARestart(t *testing.T) {
	const script = `if test -e settings; then test "$(stty -g)" = "$(cat settings)" && echo same; read; exit; fi
		stty -g >settings; stty raw -echo; printf '\e[?1000h'; kill -9 $$`
	for _, flag := range []string{"--pty=auto", "--unattended"} {
		t.Run(flag, func(t *testing.T) {
			w := newWorkspace(t)
			s := w.startOnScreen(reanchorPath(), bash(script, flag, "--restart=on-failure")...)
			before := s.WaitOutput("same")
			if len(modesLeftOn(before)) > 0 || !strings.Contains(before, "\x1b[?1000h") {
				t.Errorf("output before the restart = %q, want the mouse mode set and then reset", before)
			}
			s.Send("\r")
			w.wantStatus(s.Wait(), 0)
		})
	}
}

func TestCtrlCEndsTheWaitBeforeARestart(t *testing.T) {
	w := newWorkspace(t)
	s := w.startOnScreen(reanchorPath(), bash(`test -e twice && exec cat; test -e once && echo >twice
		echo >once; stty raw; exit 1`, "--restart=on-failure")...)
	s.WaitOutput("starting it again") // at once
	s.WaitOutput("starting it again")
	s.Send("\x03")
	w.wantStatus(s.Wait(), 128+int(syscall.SIGINT))
}
