package process

import (
	"os"
	"os/signal"
	"syscall"
	"time"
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
