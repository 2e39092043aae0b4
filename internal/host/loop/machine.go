package loop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/protocol"
)

// agentHost runs the agent's processes, one after the other. One goroutine feeds their events to step
// and carries out the effects; a shift decides when one starts or has to end.
type agentHost struct {
	seat   AgentIO
	events <-chan Event

	// These are the machine's own, except in tests.
	clock     func() policy.Clock
	processes Processes
	prober    Prober

	log      *host.Recorder
	agent    int
	state    hostState
	deadline <-chan time.Time
	children <-chan os.Signal
	// errands counts the functions that run beside the loop; each sends on errandDone.
	errands    int
	errandDone chan struct{}
}

// Run supervises the plan's agent until the launch ends, and returns the exit status.
func Run(plan host.Plan, io AgentIO, events <-chan Event) (status int, err error) {
	return System{startClock(), SystemProcesses{}, SystemProber{}}.Run(plan, io, events)
}

// Run is the package's Run on this system.
func (s System) Run(plan host.Plan, io AgentIO, events <-chan Event) (status int, err error) {
	return (&agentHost{seat: io, events: events, clock: s.Clock, processes: s.Processes, prober: s.Prober}).run(plan)
}

func (h *agentHost) run(p host.Plan) (status int, err error) {
	h.log = host.NewRecorder(p.Launch)
	release := h.log.Lock()
	defer release()
	h.log.RecordStart(protocol.HostStarted, os.Getpid())

	children, stopWatching := h.processes.Watch()
	defer stopWatching()
	h.children, h.errandDone = children, make(chan struct{})
	status, err = newShift(h, p).work()
	for _, problem := range h.log.Close() {
		host.Warnf("%s", problem)
	}
	return status, err
}

// handleWaitingEvents handles the signals that came while the loop was busy.
func (h *agentHost) handleWaitingEvents() {
	for {
		select {
		case event := <-h.events:
			h.handle(event)
		default:
			return
		}
	}
}

// serve handles events until done, or until alarm rings.
func (h *agentHost) serve(done func() bool, alarm <-chan time.Time) {
	for !done() {
		select {
		case event := <-h.events:
			h.handle(event)
		case <-h.deadline:
			h.handle(graceOver{})
		case <-h.children:
			h.collect()
		case <-h.errandDone:
			h.errands--
		case <-alarm:
			return
		}
	}
}

// collect takes the news of our children.
func (h *agentHost) collect() {
	if !h.agentOver() {
		if event := h.processes.Poll(h.agent); event != nil {
			h.handle(event)
		}
		if h.agentOver() {
			h.seat.TakeForeground()
		}
	}
	orphansEnded(h.log, h.processes.ReapOrphans(h.agent))
}

func (h *agentHost) agentOver() bool     { return !h.state.hasAgent() }
func (h *agentHost) idle() bool          { return h.errands == 0 }
func (h *agentHost) stopRequested() bool { return h.state.quit != 0 }

// beside starts an errand.
func (h *agentHost) beside(errand func()) {
	h.errands++
	go func() {
		errand()
		h.errandDone <- struct{}{}
	}()
}

// await runs an errand to its end. Its context ends early if the host is told to quit meanwhile.
func (h *agentHost) await(ctx context.Context, errand func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var finished atomic.Bool
	h.beside(func() {
		errand(ctx)
		finished.Store(true)
	})
	before := h.state.quit
	h.serve(func() bool { return finished.Load() || h.state.quit != before }, nil)
	cancel()
	h.serve(finished.Load, nil)
}

// dismiss ends the agent: gracefully, then by force.
func (h *agentHost) dismiss() {
	h.handle(dismissed{})
	h.serve(h.agentOver, nil)
}

// startAgent lets redirect change the streams that the seat gives the agent.
func (h *agentHost) startAgent(p host.Plan, redirect func(*exec.Cmd)) (status int, err error) {
	// A missing directory fails in the child with the same error as a missing program.
	if _, err := os.Stat(p.Dir); p.Dir != "" && err != nil {
		return process.ExitFault, fmt.Errorf("cannot enter the working directory: %w", err)
	}
	cmd := exec.Command(p.Program, p.Args...)
	cmd.Env, cmd.Dir = p.Env, p.Dir
	h.seat.Connect(cmd)
	redirect(cmd)
	pid, err := h.processes.Start(cmd)
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return process.ExitNotFound, fmt.Errorf("cannot run %s: %w; check that it is installed, and its interpreter if it is a script", p.Program, errors.Unwrap(err))
	case err != nil:
		return process.ExitNotExecutable, fmt.Errorf("cannot run %s: %w; check that it is an executable for this system", p.Program, errors.Unwrap(err))
	}
	h.agent, h.state.phase, h.deadline = pid, running, nil
	h.seat.Started(h.agent)
	h.log.RecordStart(protocol.AgentStarted, h.agent)
	return 0, nil
}

func (h *agentHost) handle(event Event) {
	var effects []effect
	h.state, effects = step(h.state, event)
	for _, effect := range effects {
		switch e := effect.(type) {
		case signalAgent:
			h.processes.Signal(h.agent, syscall.Signal(e))
		case signalJob:
			h.seat.SignalJob(h.agent, syscall.Signal(e))
		case startGrace:
			h.deadline = time.After(process.GracePeriod)
		case suspendUs:
			h.seat.Suspend(syscall.Signal(e))
		}
	}
}
