package process

import (
	"sync"
	"syscall"
	"time"

	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/spawn"
)

// EndAbandoned ends the commands of a host or a hook that was killed. It is the work of that process's cleaner.
func EndAbandoned(children []spawn.Child) {
	var ending sync.WaitGroup
	for _, child := range children {
		ending.Go(func() {
			pid := child.PID
			if pid == 0 {
				pid = procs.FindChild(child)
			}
			switch {
			case pid == 0: // It had not been started.
			case child.IsAgent:
				EndAbandonedAgent(pid)
			default:
				procs.KillCommand(pid)
			}
		})
	}
	ending.Wait()
}

// EndAbandonedAgent ends an agent whose host is gone, with its job. Its servers have left the job, and stay.
func EndAbandonedAgent(agent int) {
	id, _ := procs.Identify(agent) // After an error id matches no process, so nothing is awaited.
	// An agent that leads no group shares its host's, perhaps with a pipeline or the calling script.
	job := []int{-agent}
	if group, err := syscall.Getpgid(agent); err == nil && group != agent {
		job = jobUnder(procs.ChildLister()(agent), agent, group) // Now, while they are still its descendants.
	}
	signalJob := func(sig syscall.Signal) {
		for _, pid := range job {
			Signal(pid, sig)
		}
	}
	signalJob(syscall.SIGHUP)
	procs.Signal(id, syscall.SIGTERM) // Under nohup it ignores the hangup.
	signalJob(syscall.SIGCONT)
	if !procs.AwaitEnds(time.Now().Add(GracePeriod), id) {
		signalJob(syscall.SIGKILL)
		procs.AwaitEnds(time.Now().Add(GracePeriod), id)
	}
}

// AwaitAbandonedAgent returns once the cleaner of a lost host has ended the agent. It does that itself only if the
// cleaner is lost too, because a second signal can keep an agent from saving its session.
func AwaitAbandonedAgent(agent int) {
	const cleanerStartTime = time.Second
	id, _ := procs.Identify(agent) // After an error id matches no process.
	if !procs.AwaitEnds(time.Now().Add(GracePeriod+cleanerStartTime), id) {
		EndAbandonedAgent(agent)
	}
}
