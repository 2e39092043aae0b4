package storetest

import (
	"os/exec"
	"syscall"
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// NewLaunch creates a run and a launch of it in a temporary state directory.
func NewLaunch(t *testing.T) (store.Launch, store.Run) {
	t.Helper()
	stateDir := store.StateDir{Dir: t.TempDir()}
	run, err := stateDir.NewRun()
	fixture.Must(t, err)
	launch, err := stateDir.NewLaunch(run)
	fixture.Must(t, err)
	return launch, run
}

// StartSleeper starts a process that only sleeps. endedBy waits for its end, and returns the signal.
func StartSleeper(t *testing.T) (id protocol.ProcessID, endedBy func() syscall.Signal) {
	cmd := exec.Command("sleep", "600")
	fixture.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	id, err := procs.Identify(cmd.Process.Pid)
	fixture.Must(t, err)
	return id, func() syscall.Signal {
		_ = cmd.Wait() // The signal is what matters.
		return cmd.ProcessState.Sys().(syscall.WaitStatus).Signal()
	}
}
