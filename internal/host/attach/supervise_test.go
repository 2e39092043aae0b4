package attach

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/host/process"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
)

func TestRedirectedStreamsAreByteExact(t *testing.T) {
	t.Parallel()
	input := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(input)
	var stdout, stderr bytes.Buffer
	cmd := supervised("auto", `cat; printf 'e\n' >&2; exit 7`)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	_ = cmd.Run()
	if cmd.ProcessState.ExitCode() != 7 || !bytes.Equal(stdout.Bytes(), input) || stderr.String() != "e\n" {
		t.Errorf("%v, %d bytes out, stderr %q", cmd.ProcessState, stdout.Len(), &stderr)
	}
}

func TestProgramThatCannotRun(t *testing.T) {
	withAndWithoutPTY(t, func(t *testing.T, pty string) {
		for program, want := range map[string]int{"no-such-agent": 127, "/no/such/agent": 127, os.DevNull: 126} {
			term := termtest.Start(t, exec.Command(os.Args[0], "supervise", pty, program), 80, 24)
			if status := term.Wait(); status != want || !strings.Contains(term.Output(), "cannot run "+program) {
				t.Errorf("%s: status %d, want %d; output %q", program, status, want, term.Output())
			}
		}
	})
}

func TestAlwaysGivesATerminalToPipedInput(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 20000)
	for input, want := range map[string]string{"": "", "a\nb": "a\r\nb", long + "\n": long + "\r\n"} {
		cmd := supervised("always", `test -t 0 && test -t 1 && cat`)
		cmd.Stdin = strings.NewReader(input)
		if got, err := cmd.Output(); err != nil || string(got) != want {
			t.Errorf("input %.20q: %v, %d bytes: %.20q", input, err, len(got), got)
		}
	}
}

func TestArgumentsStderrAndExtraDescriptorsPassUntouched(t *testing.T) {
	withAndWithoutPTY(t, func(t *testing.T, pty string) {
		extra, err := os.Create(filepath.Join(t.TempDir(), "extra"))
		fixture.Must(t, err)
		var stderr bytes.Buffer
		cmd := supervised(pty, `printf '%s\n' "$1" >&2; printf three >&3`, "caf\xe9")
		cmd.Stderr, cmd.ExtraFiles = &stderr, []*os.File{extra}
		term := termtest.Start(t, cmd, 80, 24)
		term.Wait()
		if third, _ := os.ReadFile(extra.Name()); stderr.String() != "caf\xe9\n" || string(third) != "three" || term.Output() != "" {
			t.Errorf("stderr %q, descriptor 3 %q, terminal %q", &stderr, third, term.Output())
		}
	})
}

func TestSettingsSizeAndResize(t *testing.T) {
	t.Parallel()
	script := `test "$(stty -g)" = "$1" && echo same; trap 'stty size; exit' WINCH; stty size; while :; do sleep 0.01; done`
	cmd := exec.Command("sh", "-c", `stty erase ^H -ixon; exec "$@" "$(stty -g)"`, "sh")
	cmd.Args = append(cmd.Args, supervised("auto", script).Args...)
	term := termtest.Start(t, cmd, 101, 31)
	term.WaitOutput("same\r\n31 101")
	term.Resize(90, 20)
	term.WaitOutput("20 90")
}

func TestTypeAheadArrivesAndIsEchoedOnce(t *testing.T) {
	t.Parallel()
	term := termtest.New(t, 80, 24)
	term.Send("one\rtw")
	term.WaitOutput("tw")
	term.Start(supervised("auto", `read a; echo ready; read b; echo "$a+$b"`))
	term.WaitOutput("ready")
	term.Send("o\r")
	term.Wait()
	if got, want := term.Output(), "one\r\ntwready\r\no\r\none+two\r\n"; got != want {
		t.Errorf("output %q, want %q", got, want)
	}
}

func TestEveryKeyAndALargePasteArriveIntact(t *testing.T) {
	t.Parallel()
	paste := make([]byte, 200000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(paste)
	path := filepath.Join(t.TempDir(), "got")
	term := termtest.Start(t, supervised("auto", `stty raw -echo -iexten; echo ready; head -c 200000 >"$1"`, path), 80, 24)
	term.WaitOutput("ready")
	term.Send(string(paste))
	term.Wait()
	if got, _ := os.ReadFile(path); !bytes.Equal(got, paste) {
		t.Errorf("the agent got %d bytes, which differ", len(got))
	}
}

func TestOutputIsWholeAndNothingIsAdded(t *testing.T) {
	t.Parallel()
	const on, off = "\x1b[?1049h\x1b[>1u\x1b[31m", "\x1b[0m\x1b[<u\x1b[?1049l"
	term := termtest.Start(t, supervised("auto", `printf '%s%0100000d%s' "$1" 0 "$2"; exit 3`, on, off), 80, 24)
	if status, got := term.Wait(), term.Output(); status != 3 || got != on+strings.Repeat("0", 100000)+off {
		t.Errorf("status %d, %d bytes of output", status, len(got))
	}
}

func TestBackgroundProcessSurvivesAndDoesNotHoldTheExit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	term := termtest.Start(t, supervised("auto", `(while test -d "$1"; do test -e "$1/ping" && : >"$1/pong"; sleep 0.01; done) &`, dir), 80, 24)
	term.Wait()
	ping, pong := filepath.Join(dir, "ping"), filepath.Join(dir, "pong")
	fixture.Write(t, ping, "")
	fixture.Eventually(t, "the survivor's answer", func() bool { return os.Rename(pong, ping) == nil })
	_ = os.Remove(ping)
}

func TestEachInterruptIsDeliveredOnce(t *testing.T) {
	withAndWithoutPTY(t, func(t *testing.T, pty string) {
		// It waits in a builtin, because bash can lose an interrupt that comes while it starts a child.
		cmd := supervised(pty, `trap 'echo "int$((++n))"' INT; trap 'echo "total $n."' USR1; echo ready; while :; do read -t 1; done`)
		term := termtest.Start(t, cmd, 80, 24)
		term.WaitOutput("ready")
		term.Send("\x03")
		term.WaitOutput("int1")
		process.Signal(cmd.Process.Pid, syscall.SIGUSR1) // This is handled after a duplicate SIGINT, if there is one.
		term.WaitOutput("total 1.")
		process.Signal(cmd.Process.Pid, syscall.SIGINT)
		term.WaitOutput("int2")
	})
}

// onShell types the command line of cmd into a shell with job control.
func onShell(t *testing.T, cmd *exec.Cmd) *termtest.Terminal {
	t.Helper()
	shell := exec.Command("bash", append([]string{"--norc", "--noediting", "-ibs"}, cmd.Args...)...)
	shell.Env = append(os.Environ(), "PS1=prompt: ", "HISTFILE=", "LC_ALL=C")
	term := termtest.Start(t, shell, 80, 24)
	term.WaitOutput("prompt: ")
	term.Send("\"$@\"\r")
	return term
}

func TestSuspendAndForeground(t *testing.T) {
	for name, stop := range map[string]string{"Ctrl-Z": "\x1a", "SIGTSTP": "kill -TSTP 0\r", "SIGSTOP": "kill -STOP $$\r"} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutPTY(t, func(t *testing.T, pty string) {
				term := onShell(t, supervised(pty, `printf '\033[?2004hready'; while read -r line; do eval "$line"; done`))
				term.WaitOutput("ready")
				for range 2 {
					term.Send(stop)
					if before := term.WaitOutput("Stopped"); pty == "auto" && !strings.Contains(before, "\x1b[?2004l") {
						t.Errorf("paste mode was left on for the shell: %q", before)
					}
					term.WaitOutput("prompt: ")
					term.Resize(70, 20)
					term.Send("fg\r")
					if pty == "auto" {
						term.WaitOutput("\x1b[?2004h")
					}
					term.Send("stty size; echo $((6*7))\r")
					term.WaitOutput("20 70\r\n42")
				}
				term.Send("exit 5\r")
				term.WaitOutput("prompt: ")
				term.Send("echo status $?\r")
				term.WaitOutput("status 5")
			})
		})
	}
}

func TestSuspendedJobCanBeKilledOrRunInTheBackground(t *testing.T) {
	withAndWithoutPTY(t, func(t *testing.T, pty string) {
		term := onShell(t, supervised(pty, `echo "<$$>"; kill -TSTP 0; echo going on; exec sleep 600`))
		agent := printedPID(t, term)
		term.WaitOutput("Stopped")
		term.Send("stty noflsh; bg\r") // Otherwise each Ctrl-Z discards the input and output that nobody has read yet.
		term.WaitOutput("going on")
		term.Send("fg\r")
		term.WaitOutput(`"$@"`)
		fixture.Eventually(t, "Ctrl-Z to stop the job", func() bool {
			term.Send("\x1a")
			return strings.Count(term.Output(), "Stopped") > 1
		})
		term.Send("kill %1\r")
		awaitEnd(t, agent)
	})
}

func TestSuspendWithoutAShellContinues(t *testing.T) {
	withAndWithoutPTY(t, func(t *testing.T, pty string) {
		termtest.Start(t, supervised(pty, `kill -TSTP 0; echo going on`), 80, 24).WaitOutput("going on")
	})
}

// launcher is an agent that changes the terminal and, like npm's codex, leaves the work to a child.
const launcher = `stty raw -echo; printf '\033[?1049h\033[?1000;2004h\033[>1u'; sleep 600 & echo "<$PPID><$$><$!>"; wait`

func TestEveryEndRestoresTheTerminalAndLeavesNoProcess(t *testing.T) {
	for name, c := range map[string]struct {
		victim string
		signal syscall.Signal
		status int
	}{
		"kill agent":  {"agent", syscall.SIGKILL, 137},
		"kill host":   {"host", syscall.SIGKILL, 125},
		"kill client": {"client", syscall.SIGKILL, 137},
		"terminate":   {"client", syscall.SIGTERM, 143},
		"hang up":     {"client", syscall.SIGHUP, 129},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutPTY(t, func(t *testing.T, pty string) {
				// The script outlives us, as a shell does, but restores nothing.
				cmd := exec.Command("sh", "-c", `sh -c 'echo "<$$>"; exec "$@"' sh "$@"; echo "status $?."; exec sleep 600`, "sh")
				cmd.Args = append(cmd.Args, supervised(pty, launcher).Args...)
				term := termtest.New(t, 80, 24)
				before := term.Termios()
				term.Start(cmd)
				client, host, agent, child := printedPID(t, term), printedPID(t, term), printedPID(t, term), printedPID(t, term)
				victim := map[string]int{"client": client.PID, "host": host.PID, "agent": agent.PID}[c.victim]
				process.Signal(victim, c.signal)
				awaitEnd(t, client, host, agent, child)
				want := c.status
				if pty == "never" && c.victim == "host" {
					want = 137 // the host is the process that the script started
				}
				term.WaitOutput(fmt.Sprintf("status %d.", want))
				fixture.Eventually(t, "the settings to be restored", func() bool { return term.Termios() == before })
				fixture.Eventually(t, "the modes to be undone", func() bool {
					return pty == "never" || strings.Contains(term.Output(), "\x1b[<1u\x1b[?1049l\x1b[?1000l\x1b[?2004l")
				})
			})
		})
	}
}

func TestAgentThatIgnoresSignalsIsKilledWhenTheWindowClosesOrTheHostDies(t *testing.T) {
	withAndWithoutPTY(t, func(t *testing.T, pty string) {
		for _, closeWindow := range []bool{true, false} {
			term := termtest.Start(t, supervised(pty, `trap '' HUP TERM; `+launcher), 80, 24)
			host, agent, child := printedPID(t, term), printedPID(t, term), printedPID(t, term)
			if !procs.Alive(child) {
				t.Fatal("the child does not run")
			}
			if closeWindow {
				term.HangUp()
			} else {
				process.Signal(host.PID, syscall.SIGKILL)
			}
			awaitEnd(t, host, agent, child)
		}
	})
}
