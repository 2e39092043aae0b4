package supervisor

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// isInit says whether we are the first process of a container, which ends when we do.
func isInit() bool { return os.Getpid() == 1 }

// reapAsInit collects the orphans of processes that entered the container from outside, in a first
// process that is not the host.
func reapAsInit() {
	if !isInit() {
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

// waitAsInit keeps the container up for a run that goes on unwatched, and gives the run's status.
func waitAsInit(keeper *helper, signals <-chan os.Signal) int {
	go func() {
		for sig := range signals {
			if sig != syscall.SIGHUP {
				_ = keeper.process.Signal(sig)
			}
		}
	}()
	exit, failed := errors.AsType[*exec.ExitError](keeper.wait())
	switch {
	case !failed:
		return 0
	case exit.Exited():
		return exit.ExitCode()
	}
	return ExitFault
}
