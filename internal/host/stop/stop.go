package stop

import (
	"fmt"
	"syscall"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	// Grace is how long a process has between SIGTERM and SIGKILL.
	Grace = 5 * time.Second
	// progressDelay is how long Stop waits before it reports what it is waiting for.
	progressDelay = 2 * time.Second
)

type Outcome int

const (
	NotLive Outcome = iota
	Stopped
	Killed // the host did not end in time
)

// Stop asks the run's host to exit, and kills it and its agent after timeout. If that takes long, it calls
// waiting with what it is waiting for.
func Stop(run store.Run, timeout time.Duration, waiting func(what string)) (Outcome, error) {
	current, over, err := run.Over()
	if err != nil {
		return NotLive, err
	}
	if over || current.Unsupervised {
		if found, err := host.StopInBackground(current); err != nil {
			return NotLive, err
		} else if found {
			return Stopped, run.RecordEnd(current.Launch, event.Ended(0, protocol.Stopped, ""))
		}
	}
	if over {
		if !procs.Alive(current.AgentProcess) || current.Exit != nil {
			return NotLive, nil
		}
		return Stopped, cleanUpAfterHost(run, current, "its reanchor process had died, and `reanchor stop` ended its agent")
	}
	if current.Unsupervised { // Its process may be an editor's, with other sessions in it.
		return NotLive, fmt.Errorf("run %s was not started by reanchor; end its session in %s itself", run.ID(), current.Agent)
	}
	var asked protocol.ProcessID
	var reported string
	for began := time.Now(); ; {
		// A run that is just starting has no host yet, or still names its last launch's.
		if current.Host != asked {
			delivered := procs.Signal(current.Host, syscall.SIGTERM, syscall.SIGCONT)
			if delivered {
				asked = current.Host
			}
		}
		if time.Since(began) > timeout {
			return Killed, kill(run, current)
		}
		if what := waitingFor(current, asked); time.Since(began) > progressDelay && what != reported {
			waiting(what)
			reported = what
		}
		time.Sleep(store.PollInterval)
		latest, over, err := run.Over()
		switch {
		case err != nil:
			return Stopped, err
		case latest.Launch != current.Launch:
			return Stopped, nil // It ended, and somebody has resumed it.
		case over:
			return Stopped, cleanUpAfterHost(run, latest, "its reanchor process died while `reanchor stop` waited")
		}
		current = latest
	}
}

func waitingFor(current *state.Current, asked protocol.ProcessID) string {
	switch {
	case procs.Alive(current.AgentProcess):
		return fmt.Sprintf("the agent (pid %d) to end", current.AgentProcess.PID)
	case asked.PID != 0:
		return fmt.Sprintf("the run's reanchor process (pid %d) to finish", asked.PID)
	}
	return "the run's reanchor process to start"
}

func kill(run store.Run, current *state.Current) error {
	// Once the host is gone, a process without our marker can no longer be found.
	live, _ := procs.Tree(probe.Scope(current))
	target := current.Host
	if !procs.Alive(target) {
		target = current.Starter
	}
	reached := procs.Signal(target, syscall.SIGKILL)
	if !procs.AwaitEnds(time.Now().Add(killTimeout), target) {
		return fmt.Errorf("cannot kill the reanchor process of run %s, pid %d; it belongs to another user, or is stuck in the kernel", run.ID(), target.PID)
	}
	if !reached && run.Launch(current.Launch).Locked() {
		return fmt.Errorf("cannot reach the reanchor process of run %s; it may be in a container that shares the state directory; stop it from there", run.ID())
	}
	_ = run.Record(probe.ProcessChanges(current, live)...) // cleanUpAfterHost reports a journal that fails.
	return cleanUpAfterHost(run, current, "its reanchor process did not exit in time, and `reanchor stop` killed it")
}

// cleanUpAfterHost ends the agent and records the run's end, if the dead host has not.
func cleanUpAfterHost(run store.Run, current *state.Current, why string) error {
	if current.Exit != nil {
		return nil
	}
	agent := current.AgentProcess
	// A launcher such as npm's codex forwards SIGTERM, while SIGKILL would leave its program running.
	procs.Signal(agent, syscall.SIGTERM, syscall.SIGCONT)
	if !procs.AwaitEnds(time.Now().Add(Grace), agent) {
		procs.Signal(agent, syscall.SIGKILL)
	}
	if !procs.AwaitEnds(time.Now().Add(killTimeout), agent) {
		return fmt.Errorf("cannot kill the agent of run %s, pid %d; it belongs to another user, or is stuck in the kernel", run.ID(), agent.PID)
	}
	return run.RecordEnd(current.Launch, event.Ended(128+int(syscall.SIGKILL), protocol.Stopped, why))
}
