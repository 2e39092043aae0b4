package loop

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/host/stop"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/store/wake"
	"reanchor/internal/sys/procs"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// Prober is how the run loop looks at the worktree and at processes. Its tests put a fake in this place.
type Prober interface {
	Tree(ctx context.Context, dir string) state.Tree
	Place(ctx context.Context, dir string) state.Location
	// Verify runs one of the person's commands, and returns its event and the tree that it left.
	Verify(ctx context.Context, subject probe.Run, command string, before state.Tree) (protocol.Event, state.Tree)
	// Work describes the agent's commands, and lists the servers among them that the agent waits for.
	Work(ctx context.Context, now *state.Current, countAgent bool) (work policy.Work, servers []protocol.ProcessID)
	CPU(pid int) time.Duration
	// ProcessChanges returns the events for the processes that have appeared or ended.
	ProcessChanges(now *state.Current) []protocol.Event
}

type SystemProber struct{}

func (SystemProber) Tree(ctx context.Context, dir string) state.Tree { return probe.Worktree(ctx, dir) }

func (SystemProber) Place(ctx context.Context, dir string) state.Location {
	return probe.Locate(ctx, dir)
}

func (SystemProber) Verify(ctx context.Context, subject probe.Run, command string, before state.Tree) (protocol.Event, state.Tree) {
	return subject.Verify(ctx, command, before)
}

func (SystemProber) CPU(pid int) time.Duration { return procs.CPU(pid) }

func (SystemProber) ProcessChanges(now *state.Current) []protocol.Event {
	live, _ := procs.Tree(probe.Scope(now)) // The farewell's own probe names a failure.
	return probe.ProcessChanges(now, live)
}

func (SystemProber) Work(ctx context.Context, now *state.Current, countAgent bool) (work policy.Work, servers []protocol.ProcessID) {
	live, _ := procs.Snapshot(ctx, probe.Scope(now)) // It gives what it found.
	var pids []int
	if countAgent {
		pids = append(pids, now.AgentProcess.PID)
	}
	for _, process := range live {
		line, attached := lineage(process, now.AgentProcess.PID)
		pids = append(pids, line...)
		if attached && len(process.Ports) > 0 {
			servers = append(servers, process.ProcessID)
		}
		work.Newest = process.Started // They come oldest first.
	}
	slices.Sort(pids)
	work.CPU = procs.CPU(slices.Compact(pids)...)
	return work, servers
}

// lineage gives a process, and if it is below the agent, those in between: the agent's own shells
// are not listed, but count the time of each program that they have waited for.
func lineage(process protocol.Process, agent int) (pids []int, attached bool) {
	pids = []int{process.PID}
	for err := error(nil); err == nil && process.Parent > 1; process, err = procs.Describe(process.Parent) {
		if process.Parent == agent {
			return pids, true
		}
		pids = append(pids, process.Parent)
	}
	return pids[:1], false
}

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

// startClock gives the three clocks by which a launch tells sleep, and a wall clock that is set, from time that passed.
func startClock() func() policy.Clock {
	sleepless := func() time.Duration {
		var now unix.Timespec
		_ = unix.ClockGettime(clockThroughSleep, &now) // It fails only for an unknown clock.
		return time.Duration(now.Nano())
	}
	began, booted := time.Now(), sleepless()
	return func() policy.Clock {
		return policy.Clock{Wall: time.Now().Truncate(time.Millisecond), Elapsed: sleepless() - booted, Awake: time.Since(began)}
	}
}

// AgentIO is what differs between a host on a PTY and one that shares the agent's streams.
type AgentIO interface {
	// Connect gives the agent its streams and its process group.
	Connect(agent *exec.Cmd)
	Started(agent int)
	// TakeForeground has the terminal's signals come to the host, once the agent is gone.
	TakeForeground()
	// ResetTerminal makes the terminal as it was at launch, after an agent that is not the last.
	ResetTerminal()
	SignalJob(agent int, sig syscall.Signal)
	Suspend(cause syscall.Signal)
	// SendKeys types keys at the agent, and says whether it could.
	SendKeys(keys string) bool
	// TakeOutputFlag says whether there has been output since it was last asked, and whether on a screen.
	TakeOutputFlag() (printed, onScreen bool)
	// NotifyBriefPending tells whoever types the briefs that one may be owed.
	NotifyBriefPending()
}

// System is how the loop reaches the machine. Tests replace its parts.
type System struct {
	Clock     func() policy.Clock
	Processes Processes
	Prober    Prober
}
