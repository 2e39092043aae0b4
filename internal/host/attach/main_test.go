package attach

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
	"reanchor/protocol"
)

// TestMain lets the test binary stand in for reanchor: `host`, `supervise PTY COMMAND...`, and the
// old build of attach_test.go.
func TestMain(m *testing.M) {
	process.GracePeriod = time.Second
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "host":
		os.Exit(Host())
	case len(args) == 2 && args[0] == "old-server":
		runOldServer(args[1])
	case len(args) == 2 && args[0] == "attach":
		runOldAttach(args[1])
	case len(args) > 2 && args[0] == "supervise":
		p := host.Plan{PTY: args[1], Program: args[2], Args: args[3:], Env: os.Environ(), Launch: os.Getenv("TEST_LAUNCH")}
		status, err := supervise(p)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(status)
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	termtest.ResetSignals()
	os.Exit(runWithOwnCoverage(m))
}

// runWithOwnCoverage keeps what the tests' child processes cover out of the package's figure.
func runWithOwnCoverage(m *testing.M) (status int) {
	dir, err := os.MkdirTemp("", "attach-cover-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	_ = os.Setenv("GOCOVERDIR", dir)
	return m.Run()
}

// supervised returns the command that runs a bash script as the agent.
func supervised(pty, script string, args ...string) *exec.Cmd {
	return exec.Command(os.Args[0], append([]string{"supervise", pty, "bash", "-c", script, "agent"}, args...)...)
}

// withAndWithoutPTY runs test with the agent on a PTY, and with the agent on our own streams.
func withAndWithoutPTY(t *testing.T, test func(t *testing.T, pty string)) {
	t.Helper()
	t.Parallel()
	for _, pty := range []string{"auto", "never"} {
		t.Run(pty, func(t *testing.T) {
			t.Parallel()
			test(t, pty)
		})
	}
}

// printedPID returns the next process whose pid was printed as <pid>.
func printedPID(t testing.TB, term *termtest.Terminal) protocol.ProcessID {
	t.Helper()
	term.WaitOutput("<")
	pid, err := strconv.Atoi(strings.TrimSpace(term.WaitOutput(">")))
	fixture.Must(t, err)
	id, err := procs.Identify(pid)
	fixture.Must(t, err)
	return id
}

func awaitEnd(t *testing.T, ids ...protocol.ProcessID) {
	t.Helper()
	for _, id := range ids {
		fixture.Eventually(t, fmt.Sprintf("process %d to end", id.PID), func() bool { return !procs.Alive(id) })
	}
}
