package process

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/spawn"
	"reanchor/protocol"
)

// Describe returns at least the pid, even if the process is gone.
func Describe(pid int) protocol.Process {
	described, _ := procs.Describe(pid, registry.Signatures()...)
	described.PID = pid
	return described
}

// jobUnder returns the agent, and those of the candidates and their descendants that are in a process group. It leaves
// out our own commands.
func jobUnder(candidates []int, agent, group int) []int {
	var job []int
	children := procs.ChildLister()
	for next := candidates; len(next) > 0; next = next[1:] {
		pid := next[0]
		if own, _ := syscall.Getpgid(pid); own == group && !spawn.Awaited(pid) && !slices.Contains(job, pid) {
			job = append(job, pid)
			next = append(next, children(pid)...)
		}
	}
	if !slices.Contains(job, agent) {
		job = append(job, agent)
	}
	return job
}

// hostedJob returns the agent's job with its orphans. Our own commands are also in our group
// just after their fork, so it holds ForkLock, which they release only after leaving the group.
func hostedJob(agent int) []int {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	group, candidates := syscall.Getpgrp(), procs.Children()
	if !procs.Subreaps {
		candidates = append(procs.StartedByUsInGroup(group), agent)
	}
	return jobUnder(candidates, agent, group)
}

// SignalHostedJob signals the job of an agent that shares our process group. It spares the rest of
// the group, which may also hold a pipeline or the calling script.
func SignalHostedJob(agent int, sig syscall.Signal) {
	for _, pid := range hostedJob(agent) {
		Signal(pid, sig)
	}
}

// These exit statuses are reanchor's, not the agent's.
const (
	ExitFault         = 125
	ExitNotExecutable = 126
	ExitNotFound      = 127
	ExitSignalBase    = 128
)

// SignalBacklog is a channel size that holds all the signals that arrive while one is handled.
const SignalBacklog = 32

// CatchSignals catches the signals that are forwarded to the agent, and the extra ones. A signal that was
// ignored at start stays ignored, so that the agent inherits that.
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

// Signal signals a process, or a group if pid is negative. It ignores one that is gone.
func Signal(pid int, sig syscall.Signal) {
	if pid != 0 { // Callers use 0 for no process, but kill would signal our own group.
		_ = syscall.Kill(pid, sig)
	}
}

// SuspendOwnJob stops our whole process group, as Ctrl-Z would have.
func SuspendOwnJob() { _ = syscall.Kill(0, syscall.SIGTSTP) }

// GracePeriod is how long an agent has to save its session before it is killed. Tests shorten it.
var GracePeriod = 5 * time.Second

// minRecordedLifetime is how long an orphan that succeeded must have lived for its exit to be recorded.
const minRecordedLifetime = time.Second

// ReapOrphans waits for the adopted children that have exited, and returns the events to record.
func ReapOrphans(agent int) (ends []protocol.Event) {
	defer spawn.Pause()()
	for _, pid := range procs.Children() {
		if pid == agent || spawn.Awaited(pid) || !procs.IsZombie(pid) {
			continue
		}
		process := Describe(pid) // Nothing is left to describe after the wait.
		var status syscall.WaitStatus
		if got, _ := syscall.Wait4(pid, &status, syscall.WNOHANG, nil); got != pid {
			continue
		}
		exit := status.ExitStatus()
		if status.Signaled() {
			exit = ExitSignalBase + int(status.Signal())
		}
		if exit != 0 || time.Since(process.Started) > minRecordedLifetime {
			ended := event.ProcessEnded(process)
			ended.Exit = &exit
			ends = append(ends, ended)
		}
	}
	return ends
}

// IsInit reports whether this is the first process of a container, which ends when it exits.
func IsInit() bool { return os.Getpid() == 1 }

// ReapAsInit reaps orphans in the background if this process, which is not the host, is a container's first.
// They come from processes that entered the container from outside.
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
