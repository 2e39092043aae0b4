package stop

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	// killTime bounds the wait for what SIGKILL does not end at once, or what forks as fast as it is killed.
	killTime  = 5 * time.Second
	probeTime = 10 * time.Second
)

// Reaped is what came of a Reap.
type Reaped struct {
	Ended []protocol.Process
	// Spared may serve the person or another run. Stuck could not be ended.
	Spared, Stuck []protocol.Process
	// Services are outside the process tree, and are left alone.
	Services []state.Service
}

// Reap ends what the run's agent left running: by SIGTERM, and after grace by SIGKILL.
func Reap(run store.Run, grace time.Duration) (Reaped, error) {
	// The state is read once, so that the processes of a resume that comes meanwhile are not found.
	s, err := run.State()
	if err != nil {
		return Reaped{}, err
	}
	if run.Live(&s.Current) && !isCaller(s.Host) {
		return Reaped{}, errors.New("the run is live, so its processes were left alone; stop it first")
	}
	var r Reaped
	var signalled []protocol.Process
	for graceEnd := time.Now().Add(grace); ; {
		activity := look(run, s)
		if activity.ProcessProblem != "" {
			err = errors.New("some processes may have been missed: " + activity.ProcessProblem)
		}
		var due []protocol.Process
		due, r.Spared = newOwner(run, s, activity.Processes).divide(activity.Processes)
		r.Stuck, r.Services = due, activity.Services

		signals, deadline := []syscall.Signal{syscall.SIGTERM, syscall.SIGCONT}, graceEnd // A stopped process cannot end.
		if time.Now().After(graceEnd) {
			signals, deadline = []syscall.Signal{syscall.SIGKILL}, graceEnd.Add(killTime)
		}
		var reached []protocol.ProcessID
		vanished := false
		for _, process := range due {
			id := process.ProcessID
			if !slices.ContainsFunc(signalled, func(p protocol.Process) bool { return p.ProcessID == id }) {
				signalled, s.Processes = append(signalled, process), append(s.Processes, id)
			}
			if procs.Signal(id, signals...) {
				reached = append(reached, id)
			} else if !procs.Alive(id) {
				vanished = true // It may have left a child.
			}
		}
		if len(reached) == 0 && !vanished || time.Now().After(graceEnd.Add(killTime)) {
			break
		}
		// What these start in order to clean up is left in peace while they last.
		procs.AwaitEnds(deadline, reached...)
	}
	var ends []protocol.Event
	for _, process := range signalled {
		if !procs.Alive(process.ProcessID) {
			r.Ended = append(r.Ended, process)
			ends = append(ends, protocol.Event{Kind: protocol.ProcessEnded, Reason: protocol.Stopped, Process: &process})
		}
	}
	return r, errors.Join(err, run.Record(ends...))
}

func look(run store.Run, s *state.State) probe.Activity {
	ctx, cancel := context.WithTimeout(context.Background(), probeTime)
	defer cancel()
	return probe.ReadActivity(ctx, run, s)
}

func isCaller(id protocol.ProcessID) bool { return id.PID == syscall.Getpid() && procs.Alive(id) }
