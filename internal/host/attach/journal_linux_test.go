package attach

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/internal/testkit/termtest"
	"reanchor/protocol"
)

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
