package process

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/spawn"
	"reanchor/protocol"
)

// JobUnder returns the agent and those descendants of root that are in our process group,
// without our own helpers.
func JobUnder(root, agent int) []int {
	var job []int
	for next := ChildrenOf(root); len(next) > 0; next = next[1:] {
		pid := next[0]
		if group, _ := syscall.Getpgid(pid); group == syscall.Getpgrp() && !spawn.Awaited(pid) {
			job = append(job, pid)
			next = append(next, ChildrenOf(pid)...)
		}
	}
	if !slices.Contains(job, agent) {
		job = append(job, agent)
	}
	return job
}

// EndAbandonedAgent ends an agent whose host is gone.
func EndAbandonedAgent(agent int, signalJob func(syscall.Signal)) {
	id, _ := procs.Identify(agent) // one that is gone already is not alive under any identity
	signalJob(syscall.SIGHUP)
	Signal(agent, syscall.SIGTERM) // under nohup it ignores the hangup
	signalJob(syscall.SIGCONT)
	if !procs.AwaitEnds(time.Now().Add(GracePeriod), id) {
		signalJob(syscall.SIGKILL)
		procs.AwaitEnds(time.Now().Add(GracePeriod), id)
	}
}

// SignalHostedJob signals the job of an agent that shares our process group. It spares the rest of
// the group, which may also hold a pipeline or the calling script.
func SignalHostedJob(agent int, sig syscall.Signal) {
	for _, pid := range hostedJob(agent) {
		Signal(pid, sig)
	}
}

// The statuses that are not the agent's own.
const (
	ExitFault         = 125
	ExitNotExecutable = 126
	ExitNotFound      = 127
	ExitSignalBase    = 128
)

// SignalBacklog is room for more signals than arrive while one is handled.
const SignalBacklog = 32

// CatchSignals catches those that are meant for the agent, and the extra ones.
// A signal that we were started ignoring stays ignored, so that the agent inherits that.
func CatchSignals(extra ...syscall.Signal) chan os.Signal {
	caught := make(chan os.Signal, SignalBacklog)
	for _, sig := range append(extra, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2) {
		if !signal.Ignored(sig) {
			signal.Notify(caught, sig)
		}
	}
	return caught
}

// AwaitCaughtSignals returns once every signal that has been caught is in its channel, which is
// what signal.Stop waits for.
func AwaitCaughtSignals() {
	spare := make(chan os.Signal, 1)
	signal.Notify(spare, syscall.SIGCONT)
	signal.Stop(spare)
}

// Signal signals a process, or a group if pid is negative. One that is gone needs no signal.
func Signal(pid int, sig syscall.Signal) {
	if pid != 0 { // That stands for no process here, and for our own group in the kernel.
		_ = syscall.Kill(pid, sig)
	}
}

// SuspendOwnJob stops our whole process group, as Ctrl-Z would have.
func SuspendOwnJob() { _ = syscall.Kill(0, syscall.SIGTSTP) }

// GracePeriod is how long an agent that was told to end has to save its session. Tests shorten it.
var GracePeriod = 5 * time.Second

// minRecordedLifetime is how long an orphan that succeeded must have lived for its end to be recorded.
const minRecordedLifetime = time.Second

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
		if exit != 0 || time.Since(process.Started) > minRecordedLifetime {
			ends = append(ends, protocol.Event{Kind: protocol.ProcessEnded, Process: &process, Exit: &exit})
		}
	}
	return ends
}

// IsInit says whether we are the first process of a container, which ends when we do.
func IsInit() bool { return os.Getpid() == 1 }

// ReapAsInit collects the orphans of processes that entered the container from outside, in a first
// process that is not the host.
func ReapAsInit() {
	if !IsInit() {
		return
	}
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	go func() {
		for range children {
			ReapOrphans(0)
		}
	}()
}
