package main

import (
	"os/exec"
	"strings"
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
	"reanchor/protocol"
)

func TestLogOutputStripsControlSequencesOnATerminal(t *testing.T) {
	stateDir := store.StateDir{Dir: fixture.Dir(t)}
	run, err := stateDir.NewRun()
	fixture.Must(t, err)
	fixture.Must(t, run.Record(protocol.Event{Kind: protocol.Ended, Exit: new(0)}))
	fixture.Write(t, run.File("output.log.1"), "one\x1b]52;c;aGk=\a\r\ntwo\x1b[")
	fixture.Write(t, run.File("output.log"), "2J three")
	cmd := exec.Command("reanchor", "log", "--output", run.ID())
	cmd.Env = append(cmd.Environ(), "REANCHOR_STATE_DIR="+stateDir.Dir)
	if before := termtest.Start(t, cmd, 80, 24).WaitOutput("three"); strings.ReplaceAll(before, "\r", "") != "one\ntwo " {
		t.Errorf("got %q", before)
	}
}
