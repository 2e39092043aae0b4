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
	"reanchor/internal/sys/spawn"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// AgentIO is what differs between an agent on a PTY and one that shares our streams. The machine and
// the worker may call it at the same time.
type AgentIO interface {
	// Connect gives the agent its streams and its process group.
	Connect(agent *exec.Cmd)
	Started(agent int)
	// TakeForeground makes the terminal's signals come to the host once the agent is gone.
	TakeForeground()
	// ResetTerminal restores the terminal's modes between two of the agent's processes.
	ResetTerminal()
	// SignalJob signals the agent, and all that it started and that has stayed in its process group.
	SignalJob(agent int, sig syscall.Signal)
	Suspend(cause syscall.Signal)
	// SendKeys types keys into the agent, if it has a keyboard.
	SendKeys(keys string)
	// TakeOutputFlag reports whether there was output since the last call, and whether on a screen.
	TakeOutputFlag() (printed, onScreen bool)
	// NotifyBriefPending tells the screen watcher that a brief may need to be typed.
	NotifyBriefPending()
}

// System is how the loop reaches time, processes and the worktree. Tests replace all three.
type System struct {
	Clock     func() policy.Clock
	Processes Processes
	Prober    Prober
}

// Processes acts on other processes.
type Processes interface {
	// Watch returns a channel that gets a value whenever a child of ours may have stopped or ended, and each store.InputSignal.
	Watch() (changed <-chan os.Signal, stop func())
	Start(agent *exec.Cmd) (pid int, err error)
	// RunSubcommand runs the plan's program with other arguments, to its end.
	RunSubcommand(ctx context.Context, plan host.Plan, args []string) error
	// Poll returns what has become of the agent, or nil if it still runs.
	Poll(agent int) Event
	Signal(agent int, sig syscall.Signal)
	// Family returns the agent's pid and those below it.
	Family(agent int) []int
	// Wake gives an idle agent a prompt, and reports whether a hook took it.
	Wake(launch store.Launch, prompt string) bool
	ReapOrphans(agent int) (ends []protocol.Event)
	EndServer(server protocol.ProcessID)
	// EndLeftovers ends what the run's agent left running, and records each end.
	EndLeftovers(run store.Run) error
	// KeepAwake keeps the machine from sleeping when it is idle, or allows that again.
	KeepAwake(awake bool) error
}

// Prober inspects the worktree and the processes.
type Prober interface {
	Tree(ctx context.Context, dir string) state.Tree
	Place(ctx context.Context, dir string) state.Location
	// Verify runs one of the person's commands, and returns its events, of which the last decides, and the tree that it left.
	Verify(ctx context.Context, run probe.Run, command string, before state.Tree) ([]protocol.Event, state.Tree)
	// Work describes the agent's commands, and lists the servers among them that the agent waits for.
	Work(ctx context.Context, current *state.Current, countAgent bool) (work policy.Work, servers []protocol.ProcessID)
	CPU(pid int) time.Duration
	// ProcessChanges returns the events for the processes that have appeared or ended.
	ProcessChanges(current *state.Current) []protocol.Event
}

func startClock() func() policy.Clock {
	sinceBoot := func() time.Duration {
		var now unix.Timespec
		_ = unix.ClockGettime(clockThroughSleep, &now) // It fails only for an unknown clock.
		return time.Duration(now.Nano())
	}
	began, beganSinceBoot := time.Now(), sinceBoot()
	return func() policy.Clock {
		return policy.Clock{Wall: time.Now().Truncate(time.Millisecond), Elapsed: sinceBoot() - beganSinceBoot, Awake: time.Since(began)}
	}
}

type systemProcesses struct {
	sleep sleepBlocker
	// agentEnded tells the cleaner that the latest agent is gone.
	agentEnded func()
}

func (p *systemProcesses) KeepAwake(awake bool) error { return p.sleep.set(awake) }

func (*systemProcesses) Watch() (changed <-chan os.Signal, stop func()) {
	_ = procs.Adopt() // If this fails, orphans go to init and are recognised by their marker.
	children := make(chan os.Signal, process.SignalBacklog)
	signal.Notify(children, syscall.SIGCHLD, store.InputSignal)
	return children, func() { signal.Stop(children) }
}

func (p *systemProcesses) Start(agent *exec.Cmd) (pid int, err error) {
	p.agentEnded, err = spawn.StartAgent(agent)
	if err != nil {
		return 0, err
	}
	pid = agent.Process.Pid
	_ = agent.Process.Release() // Cmd.Wait would miss stops, so Poll does the waiting.
	return pid, nil
}

func (p *systemProcesses) Poll(agent int) Event {
	var status syscall.WaitStatus
	changed, _ := syscall.Wait4(agent, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
	switch {
	case changed != agent:
		return nil
	case status.Exited():
		p.agentEnded()
		return AgentExited{status.ExitStatus()}
	case status.Signaled():
		p.agentEnded()
		return AgentKilled{status.Signal()}
	}
	// On macOS, status.StopSignal takes a stop by SIGSTOP for a continuation.
	return AgentStopped{syscall.Signal(status >> 8 & 0xff)}
}

func (*systemProcesses) Signal(agent int, sig syscall.Signal)   { process.Signal(agent, sig) }
func (*systemProcesses) Family(agent int) []int                 { return procs.Family(agent) }
func (*systemProcesses) ReapOrphans(agent int) []protocol.Event { return process.ReapOrphans(agent) }
func (*systemProcesses) EndServer(server protocol.ProcessID)    { procs.Signal(server, syscall.SIGTERM) }

func (*systemProcesses) RunSubcommand(ctx context.Context, plan host.Plan, args []string) error {
	return plan.RunSubcommand(ctx, args)
}

func (*systemProcesses) Wake(launch store.Launch, prompt string) bool {
	return wake.Send(launch.Dir, prompt)
}

func (*systemProcesses) EndLeftovers(run store.Run) error {
	_, err := stop.Reap(run, process.GracePeriod) // What it spares is listed with the run's other survivors.
	return err
}

type systemProber struct{}

func (systemProber) Tree(ctx context.Context, dir string) state.Tree { return probe.Worktree(ctx, dir) }
func (systemProber) CPU(pid int) time.Duration                       { return procs.CPU(pid) }

func (systemProber) Place(ctx context.Context, dir string) state.Location {
	return probe.Locate(ctx, dir)
}

func (systemProber) Verify(ctx context.Context, run probe.Run, command string, before state.Tree) ([]protocol.Event, state.Tree) {
	return run.Verify(ctx, command, before)
}

func (systemProber) ProcessChanges(current *state.Current) []protocol.Event {
	live, _ := procs.Tree(probe.Scope(current)) // The exit summary probes again, and reports a failure.
	return probe.ProcessChanges(current, live)
}

func (systemProber) Work(ctx context.Context, current *state.Current, countAgent bool) (work policy.Work, servers []protocol.ProcessID) {
	live, _ := procs.Snapshot(ctx, probe.Scope(current)) // After an error it still returns what it found.
	var pids []int
	if countAgent {
		pids = append(pids, current.AgentProcess.PID)
	}
	for _, p := range live {
		chain, belowAgent := chainToAgent(p, current.AgentProcess.PID)
		pids = append(pids, chain...)
		if belowAgent && len(p.Ports) > 0 {
			servers = append(servers, p.ProcessID)
		}
		work.Newest = p.Started // The oldest process comes first.
	}
	slices.Sort(pids)
	work.CPU, work.Jobs = procs.CPU(slices.Compact(pids)...), jobsOf(live)
	return work, servers
}

// chainToAgent returns the pid of p and, if p descends from the agent, the pids in between. Those are
// the agent's own shells, which are not listed but carry the CPU time of their finished commands.
func chainToAgent(p protocol.Process, agent int) (pids []int, belowAgent bool) {
	pids = []int{p.PID}
	for p.Parent > 1 {
		if p.Parent == agent {
			return pids, true
		}
		pids = append(pids, p.Parent)
		p = process.Describe(p.Parent)
	}
	return pids[:1], false
}
