package attach

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"reanchor/internal/host/process"
)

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
	return process.ExitFault
}
