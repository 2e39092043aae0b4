package supervisor

import (
	"slices"
	"syscall"
	"time"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/spawn"
	"reanchor/protocol"
)

// noteworthyLife is how long an orphan that succeeded must have lived for its end to be recorded.
const noteworthyLife = time.Second

// waitAgent returns what has become of the agent, or nil if it just runs on.
func waitAgent(pid int) Event {
	var status syscall.WaitStatus
	switch got, _ := syscall.Wait4(pid, &status, syscall.WNOHANG|syscall.WUNTRACED, nil); {
	case got != pid:
		return nil
	case status.Exited():
		return agentExited{status.ExitStatus()}
	case status.Signaled():
		return agentKilled{status.Signal()}
	default:
		// Not StopSignal: on macOS it takes a stop by SIGSTOP for a continuation.
		return agentStopped{syscall.Signal(status >> 8 & 0xff)}
	}
}

// ReapOrphans collects the adopted children that have ended, and returns the noteworthy ends.
func ReapOrphans(agent int) (ends []protocol.Event) {
	defer spawn.Pause()()
	for _, pid := range procs.Children() {
		if pid == agent || spawn.Awaited(pid) || !isZombie(pid) {
			continue
		}
		process, _ := procs.Describe(pid) // nothing is left to describe after the wait
		process.PID = pid
		var status syscall.WaitStatus
		if got, _ := syscall.Wait4(pid, &status, syscall.WNOHANG, nil); got != pid {
			continue
		}
		exit := status.ExitStatus()
		if status.Signaled() {
			exit = ExitSignalBase + int(status.Signal())
		}
		if exit != 0 || time.Since(process.Started) > noteworthyLife {
			ends = append(ends, protocol.Event{Kind: protocol.ProcessEnded, Process: &process, Exit: &exit})
		}
	}
	return ends
}

// endsOfWork leaves out the orphans of a known agent's own making: its git, its hooks and their
// shells. Nothing on a zombie tells them from its work, but a hook has seen the work alive.
func endsOfWork(s *state.State, ends []protocol.Event) []protocol.Event {
	return slices.DeleteFunc(ends, func(end protocol.Event) bool {
		id := end.Process.ProcessID
		return s.Agent != "" && !slices.Contains(s.Processes, id) &&
			!slices.ContainsFunc(s.Ended, func(p state.EndedProcess) bool { return p.ProcessID == id })
	})
}
