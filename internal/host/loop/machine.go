package loop

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/spawn"
	"reanchor/protocol"
)

// Run supervises the plan's agent until the launch ends, and returns the exit status. It returns an
// error only if the agent could not be started.
func Run(plan host.Plan, io AgentIO, signals <-chan Event) (status int, err error) {
	spawn.EnableCleaner(self.Path)
	defer spawn.Watch()()
	processes := &systemProcesses{sleep: sleepBlocker{program: caffeinate}}
	return RunOn(System{startClock(), processes, systemProber{}}, plan, io, signals)
}

// RunOn is Run on the given system.
func RunOn(system System, plan host.Plan, io AgentIO, signals <-chan Event) (status int, err error) {
	log := host.NewRecorder(plan.Launch)
	release := log.Lock()
	defer release()
	log.Record(event.HostStarted(process.Describe(os.Getpid())))
	children, stopWatching := system.Processes.Watch()
	defer stopWatching()

	l := newLaunch(system, plan, io, log)
	m := machine{launch: l, worker: newWorker(l)}
	m.run(signals, children)
	end := m.worker.decision
	log.Record(event.Ended(end.Status, end.Reason, end.Cause)) // The machine has stopped, so no orphan's end can follow.
	host.Warn(log.Close()...)
	return end.Status, m.startErr
}

// machine applies the table of transitions. It uses the worker's fields only while no work runs.
type machine struct {
	*launch
	worker   *worker
	grace    <-chan time.Time
	startErr error
}

// run handles events until the launch has ended. Whenever the worker is free, it gets the work of
// the current state.
func (m *machine) run(signals <-chan Event, children <-chan os.Signal) {
	defer m.keepAwake(false)
	results, working := make(chan trigger), false
	for m.status.get().state != ended {
		if work := m.worker.workFor(m.status.get().state); work != nil && !working {
			m.keepAwake(m.policy.KeepsAwake(m.hasAgent(), m.Clock))
			working = true
			go func() { results <- work() }()
		}
		select {
		case signal := <-signals:
			m.handle(signal)
		case sig := <-children:
			if sig == store.InputSignal {
				m.status.update(func(s *snapshot) { s.inputSignals++ })
			}
			m.collectChildren()
		case <-m.grace:
			m.handle(graceOver)
		case result := <-results:
			working = false
			m.handleWaiting(signals) // A signal to end that came first must keep the next agent from starting.
			m.handle(result)
		}
	}
}

func (m *machine) keepAwake(awake bool) {
	if err := m.Processes.KeepAwake(awake); err != nil {
		m.log.Record(event.Warned("cannot keep the machine awake, so the run will pause if it sleeps: " + err.Error()))
	}
}

func (m *machine) handleWaiting(signals <-chan Event) {
	for {
		select {
		case signal := <-signals:
			m.handle(signal)
		default:
			return
		}
	}
}

func (m *machine) handle(e Event) {
	cell := transitions[m.status.get().state][e.trigger()]
	m.status.update(func(s *snapshot) { s.state = cmp.Or(cell.next, s.state) })
	for _, action := range cell.do {
		m.perform(action, e)
	}
}

func (m *machine) perform(action action, e Event) {
	pid := m.status.get().pid
	switch action {
	case requestEnd:
		m.status.requestEnd(signalOf(e))
	case forwardSignal:
		m.forward(pid, e)
	case startAgent:
		m.handle(m.startAgent())
	case terminateAgent:
		m.Processes.Signal(pid, syscall.SIGTERM)
	case hangUpJob:
		m.io.SignalJob(pid, syscall.SIGHUP)
	case continueJob:
		m.io.SignalJob(pid, syscall.SIGCONT)
	case killJob:
		m.io.SignalJob(pid, syscall.SIGKILL)
	case startGrace:
		m.grace = time.After(process.GracePeriod)
	case suspendHost:
		m.io.Suspend(signalOf(e))
	case noteExit:
		m.status.update(func(s *snapshot) { s.exitStatus = exitStatus(e) })
		m.io.TakeForeground()
	}
}

func exitStatus(e Event) int {
	if exited, ok := e.(AgentExited); ok {
		return exited.Status
	}
	return process.ExitSignalBase + int(signalOf(e))
}

func (m *machine) forward(pid int, e Event) {
	if signalled, _ := e.(Signalled); signalled.Delivered {
		return
	}
	switch sig := signalOf(e); sig {
	case syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2:
		m.Processes.Signal(pid, sig)
	default: // A terminal sends its signals to the whole job.
		m.io.SignalJob(pid, sig)
	}
}

func (m *machine) startAgent() trigger {
	w := m.worker
	m.policy.Started(m.Clock(), w.decision.Fresh, w.decision.Prompt != "")
	w.observer.silence = silence{process: agent.Process{Env: w.next.Env, Dir: w.next.Dir, Scratch: m.files.Dir, Started: m.Clock().Wall}}
	pid, status, err := m.startProcess(w.next)
	if err != nil {
		w.decision, m.startErr = policy.Decision{Op: policy.End, Status: status}, err
		return startFailed
	}
	m.status.update(func(s *snapshot) { s.pid = pid })
	m.grace = nil
	m.io.Started(pid)
	m.log.Record(event.AgentStarted(process.Describe(pid)))
	return agentStarted
}

func (m *machine) startProcess(plan host.Plan) (pid, status int, err error) {
	// A missing directory would fail in the child with the same error as a missing program.
	if _, err := os.Stat(plan.Dir); plan.Dir != "" && err != nil {
		return 0, process.ExitFault, fmt.Errorf("cannot enter the working directory: %w", err)
	}
	cmd := exec.Command(plan.Program, plan.Args...)
	cmd.Env, cmd.Dir = plan.Env, plan.Dir
	m.io.Connect(cmd)
	m.worker.redirect(cmd)
	pid, err = m.Processes.Start(cmd)
	if err == nil {
		return pid, 0, nil
	}
	status, advice := process.ExitNotExecutable, "check that it is an executable for this system"
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		status, advice = process.ExitNotFound, "check that it is installed, and its interpreter if it is a script"
	}
	return 0, status, fmt.Errorf("cannot run %s: %w; %s", plan.Program, errors.Unwrap(err), advice)
}

// collectChildren handles a change of the agent's process, and records the orphans that have ended.
func (m *machine) collectChildren() {
	now := m.status.get()
	if now.state.hasAgent() {
		if change := m.Processes.Poll(now.pid); change != nil {
			m.handle(change)
		}
	}
	ends := m.Processes.ReapOrphans(now.pid)
	if len(ends) == 0 {
		return
	}
	if run, err := m.currentRun(); err == nil {
		if s, err := run.State(); err == nil {
			m.log.Record(endsOfWork(s, ends)...)
		}
	}
}

// endsOfWork drops the orphans that an agent with an adapter made for itself: its git, its hooks and
// their shells. A zombie does not show whose it was, but a hook has seen the agent's commands alive.
func endsOfWork(s *state.State, ends []protocol.Event) []protocol.Event {
	if s.Agent == "" {
		return ends
	}
	return slices.DeleteFunc(ends, func(end protocol.Event) bool {
		id := end.Process.ProcessID
		seenEnding := slices.ContainsFunc(s.Ended, func(p state.EndedProcess) bool { return p.ProcessID == id })
		return !seenEnding && !slices.Contains(s.Processes, id)
	})
}
