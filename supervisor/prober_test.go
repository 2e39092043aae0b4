package supervisor

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// startSleeper starts a process that the returned function waits for.
func startSleeper(t *testing.T) (id protocol.ProcessID, endedBy func() syscall.Signal) {
	cmd := exec.Command("sleep", "600")
	fixture.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	id, err := procs.Identify(cmd.Process.Pid)
	fixture.Must(t, err)
	return id, func() syscall.Signal {
		_ = cmd.Wait() // The signal tells.
		return cmd.ProcessState.Sys().(syscall.WaitStatus).Signal()
	}
}

func TestTheProberFindsAnAgentsCommand(t *testing.T) {
	self, err := procs.Identify(os.Getpid())
	fixture.Must(t, err)
	command, endedBy := startSleeper(t)
	now := &state.Current{Host: self, AgentProcess: self, Processes: []protocol.ProcessID{command}}
	if work, servers := (SystemProber{}).Work(t.Context(), now, true); work.Newest.IsZero() || len(servers) > 0 {
		t.Errorf("the work is %+v, with the servers %v", work, servers)
	}

	SystemProcesses{}.EndServer(command)
	if sig := endedBy(); sig != syscall.SIGTERM {
		t.Errorf("the command got %v", sig)
	}
	if changes := (SystemProber{}).ProcessChanges(now); len(changes) == 0 || changes[len(changes)-1].Kind != protocol.ProcessEnded {
		t.Errorf("the changes are %+v", changes)
	}
}

func TestAnAgentThatOutlivedItsHostIsEndedBeforeAResume(t *testing.T) {
	var s state.State
	var endedBy func() syscall.Signal
	s.AgentProcess, endedBy = startSleeper(t)
	endStrayAgent(&s)
	if sig := endedBy(); sig != syscall.SIGHUP && sig != syscall.SIGTERM {
		t.Errorf("the agent got %v", sig)
	}
}
