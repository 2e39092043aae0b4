package loop

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"reanchor/internal/host/process"
	"reanchor/internal/host/stop"
	"reanchor/internal/store"
	"reanchor/internal/store/wake"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// Processes is what the run loop does to other processes. Its tests put a fake in this place.
type Processes interface {
	// Watch returns a channel that gets a value whenever a child of ours may have stopped or ended.
	Watch() (changed <-chan os.Signal, stop func())
	Start(agent *exec.Cmd) (pid int, err error)
	// Poll returns what has become of the agent, or nil if it still runs.
	Poll(agent int) Event
	Signal(agent int, sig syscall.Signal)
	// Wake gives an idle agent a prompt, and reports whether a hook took it.
	Wake(launch store.Launch, prompt string) bool
	ReapOrphans(agent int) (ends []protocol.Event)
	EndServer(server protocol.ProcessID)
	// EndLeftovers ends what the run's agent left running, and records each end.
	EndLeftovers(run store.Run) error
}

type SystemProcesses struct{}

func (SystemProcesses) Watch() (changed <-chan os.Signal, stop func()) {
	_ = procs.Adopt() // where that fails, orphans go to init and are known by their marker
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	return children, func() { signal.Stop(children) }
}

func (SystemProcesses) Start(agent *exec.Cmd) (pid int, err error) {
	if err := agent.Start(); err != nil {
		return 0, err
	}
	pid = agent.Process.Pid
	_ = agent.Process.Release() // Wait would miss stops, so poll does the waiting
	return pid, nil
}

func (SystemProcesses) Poll(agent int) Event { return waitAgent(agent) }

func (SystemProcesses) Signal(agent int, sig syscall.Signal) { process.Signal(agent, sig) }

func (SystemProcesses) Wake(launch store.Launch, prompt string) bool {
	return wake.Send(launch.Dir, prompt)
}

func (SystemProcesses) ReapOrphans(agent int) []protocol.Event { return process.ReapOrphans(agent) }

func (SystemProcesses) EndServer(server protocol.ProcessID) { procs.Signal(server, syscall.SIGTERM) }

func (SystemProcesses) EndLeftovers(run store.Run) error {
	_, err := stop.Reap(run, process.GracePeriod) // What it spares is listed with the run's other survivors.
	return err
}
