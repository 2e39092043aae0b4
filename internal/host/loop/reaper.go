package loop

import (
	"slices"
	"syscall"

	"reanchor/internal/host"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// waitAgent returns what has become of the agent, or nil if it just runs on.
func waitAgent(pid int) Event {
	var status syscall.WaitStatus
	switch got, _ := syscall.Wait4(pid, &status, syscall.WNOHANG|syscall.WUNTRACED, nil); {
	case got != pid:
		return nil
	case status.Exited():
		return AgentExited{status.ExitStatus()}
	case status.Signaled():
		return AgentKilled{status.Signal()}
	default:
		// Not StopSignal: on macOS it takes a stop by SIGSTOP for a continuation.
		return AgentStopped{syscall.Signal(status >> 8 & 0xff)}
	}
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

// orphansEnded records the ends of the agent's work.
func orphansEnded(l *host.Recorder, ends []protocol.Event) {
	if l.Launch().Dir == "" || len(ends) == 0 {
		return
	}
	if run, err := l.Launch().Run(); err == nil {
		if s, err := run.State(); err == nil {
			l.Record(endsOfWork(s, ends)...)
		}
	}
}

// survivors records what the agent left running. Once the host is gone, a process without our
// marker can be found by nothing else.
func survivors(l *host.Recorder, prober Prober) {
	run, err := l.Launch().Run()
	if l.Launch().Dir == "" || err != nil {
		return
	}
	if now, err := run.Current(); err == nil {
		l.Record(prober.ProcessChanges(now)...)
	}
}
