package process

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/spawn"
	"reanchor/protocol"
)

// noteworthyLife is how long an orphan that succeeded must have lived for its end to be recorded.
const noteworthyLife = time.Second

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
		if exit != 0 || time.Since(process.Started) > noteworthyLife {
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
