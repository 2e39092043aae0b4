package attach

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/internal/testkit/termtest"
	"reanchor/protocol"
)

// onBarePTY starts a script, which must first print a line, with no emulator to slow the reading.
// An empty pty leaves the script unsupervised.
func onBarePTY(b *testing.B, pty, script string) (master *os.File, pid int) {
	b.Helper()
	master, tty, err := terminal.OpenPTY()
	fixture.Must(b, err)
	cmd := exec.Command("bash", "-c", script)
	if pty != "" {
		cmd = supervised(pty, script)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	fixture.Must(b, cmd.Start())
	b.Cleanup(func() { _, _, _ = tty.Close(), master.Close(), cmd.Wait() })
	_, err = bufio.NewReader(master).ReadString('\n')
	fixture.Must(b, err)
	return master, cmd.Process.Pid
}

func compareWithUnwrapped(b *testing.B, script string, measure func(*testing.B, *os.File)) {
	b.Helper()
	for _, c := range [][2]string{{"unwrapped", ""}, {"relayed", "auto"}} {
		b.Run(c[0], func(b *testing.B) {
			master, _ := onBarePTY(b, c[1], script)
			measure(b, master)
		})
	}
}

func BenchmarkThroughput(b *testing.B) {
	compareWithUnwrapped(b, `exec yes "an ordinary line of a build's log, about as long as such lines tend to be"`, func(b *testing.B, master *os.File) {
		buf := make([]byte, 1<<20)
		b.SetBytes(int64(len(buf)))
		for b.Loop() {
			if _, err := io.ReadFull(master, buf); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkEcho(b *testing.B) {
	compareWithUnwrapped(b, `stty raw -echo; echo; exec cat`, func(b *testing.B, master *os.File) {
		key := []byte("x")
		for b.Loop() {
			_, _ = master.Write(key)
			if _, err := master.Read(key); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkResidentMemory adds up both of our processes, counting the pages that they share twice.
func BenchmarkResidentMemory(b *testing.B) {
	for _, pty := range []string{"auto", "never"} {
		b.Run(pty, func(b *testing.B) {
			master, pid := onBarePTY(b, pty, `exec yes "a line of output"`)
			for b.Loop() {
				_, _ = io.CopyN(io.Discard, master, 1<<20)
			}
			total := 0
			for _, pid := range append(procs.ChildLister()(pid), pid) {
				if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); strings.HasPrefix(string(name), "yes") {
					continue
				}
				var size, resident int
				statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
				if _, err := fmt.Fscan(bytes.NewReader(statm), &size, &resident); err != nil {
					b.Fatal(err)
				}
				total += resident * os.Getpagesize()
			}
			b.ReportMetric(float64(total)/1e6, "MB")
		})
	}
}

// recorded lists the journal's events by kind and exit status.
func recorded(t *testing.T, run store.Run) (events []string) {
	t.Helper()
	for _, line := range fixture.Lines(t, run.Journal().Path) {
		var e protocol.Event
		if json.Unmarshal([]byte(line), &e) != nil {
			continue
		}
		if e.Process != nil && e.Process.Start == "" {
			t.Errorf("%s: the process has no identity", e.Kind)
		}
		if e.Exit != nil {
			e.Kind += protocol.Kind(fmt.Sprint(" ", *e.Exit))
		}
		events = append(events, string(e.Kind))
	}
	return events
}

func TestHostReapsOrphansAndRecordsItsLife(t *testing.T) {
	withAndWithoutPTY(t, func(t *testing.T, pty string) {
		launch, run := storetest.NewLaunch(t)
		// Each orphan ends only once the subshell that started it is gone.
		cmd := supervised(pty, `orphan() (p=$BASHPID; (while test -e /proc/$p; do :; done; exit $1) & echo $!)
			for pid in $(orphan 9; orphan 9); do while test -e /proc/$pid; do sleep 0.01; done; done; echo reaped; read; exit 4`)
		cmd.Env = append(os.Environ(), "TEST_LAUNCH="+launch.Dir)
		term := termtest.Start(t, cmd, 80, 24)
		term.WaitOutput("reaped")
		if !launch.Locked() {
			t.Error("the live host does not hold the launch")
		}
		term.Send("\r")
		term.Wait()
		want := []string{"host_started", "agent_started", "process_ended 9", "process_ended 9", "agent_exited 4", "ended 4"}
		if !procs.Subreaps { // Process 1 gets the orphans and their exit statuses.
			want = slices.DeleteFunc(want, func(event string) bool { return event == "process_ended 9" })
		}
		if got := recorded(t, run); !slices.Equal(got, want) || launch.Locked() {
			t.Errorf("recorded %q, want %q; held: %v", got, want, launch.Locked())
		}
	})
}

func TestFailureToRecordDoesNoHarm(t *testing.T) {
	t.Parallel()
	cmd := supervised("auto", "echo fine")
	cmd.Env = append(os.Environ(), "TEST_LAUNCH="+filepath.Join(os.DevNull, "launch"))
	got, err := cmd.CombinedOutput()
	if err != nil || !strings.HasPrefix(string(got), "fine\nreanchor: some events could not be recorded (host_started, ") {
		t.Errorf("%v, output %q", err, got)
	}
}
