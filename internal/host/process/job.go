package process

import (
	"slices"
	"syscall"
	"time"

	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/spawn"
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
