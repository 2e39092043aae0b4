package attach

import (
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"

	"reanchor/internal/host"
	"reanchor/internal/host/loop"
	"reanchor/internal/host/process"
	"reanchor/internal/host/screen"
	"reanchor/internal/sys/terminal"
)

// superviseDirectly hosts the agent in this process, on our own streams and in our own process
// group, so that the terminal and the shell treat it as if it had been started in our place.
func superviseDirectly(p host.Plan) (status int, err error) {
	restoreInput, restoreOutput := terminal.SaveSettings(os.Stdin), terminal.SaveSettings(os.Stdout)
	signals := process.CatchSignals(syscall.SIGTSTP, syscall.SIGCONT)
	defer signal.Stop(signals)
	watcher := startWatchdog()
	defer watcher.stop()

	tee := screen.StartTee(p)
	seat := directIO{watcher, tee, func() { restoreOutput(); restoreInput() }, new(atomic.Pointer[exec.Cmd])}
	events, finished := make(chan loop.Event), make(chan struct{})
	defer close(finished)
	go seat.forwardSignals(signals, events, finished)

	status, err = loop.Run(p, seat, events)
	tee.Flush()
	restoreOutput()
	// With the output piped, a pager may have changed the settings and still need them.
	if status == process.ExitSignalBase+int(syscall.SIGKILL) {
		restoreInput()
	}
	return status, err
}

type directIO struct {
	watchdog watchdog
	tee      *screen.Tee
	restore  func()
	// running is the agent that has the terminal, or nil.
	running *atomic.Pointer[exec.Cmd]
}

// forwardSignals turns each signal that we catch into an event, until finished is closed.
func (s directIO) forwardSignals(signals <-chan os.Signal, events chan<- loop.Event, finished <-chan struct{}) {
	for {
		select {
		case caught := <-signals:
			sig, agent := caught.(syscall.Signal), s.running.Load()
			// A signal to the whole group has not reached an agent that starts while we ask about it.
			delivered := s.watchdog.alsoReceived(sig) && agent != nil && agent == s.running.Load()
			select {
			case events <- loop.Signalled{Signal: sig, Delivered: delivered}:
			case <-finished:
			}
		case <-finished:
			return
		}
	}
}

func (s directIO) Connect(agent *exec.Cmd) {
	s.running.Store(agent) // Now, because the agent may be at work before its start has returned to us.
	agent.Stdin, agent.Stdout, agent.Stderr = os.Stdin, os.Stdout, os.Stderr
	if s.tee != nil {
		agent.Stdout = s.tee.Writer
		if sameFile(os.Stderr, os.Stdout) {
			agent.Stderr = s.tee.Writer
		}
	}
}

func (s directIO) Started(agent int) { s.watchdog.watch(agent) }

func (s directIO) TakeForeground() { s.running.Store(nil) }

func (s directIO) ResetTerminal() {
	s.watchdog.forget()
	s.tee.Flush()
	s.restore()
}

func (directIO) SendKeys(string) bool { return false }

func (directIO) SignalJob(agent int, sig syscall.Signal) { process.SignalHostedJob(agent, sig) }

func (directIO) Suspend(cause syscall.Signal) {
	if cause == syscall.SIGTTIN || cause == syscall.SIGTTOU {
		return // the terminal has stopped the whole group, us included
	}
	// Without a terminal no shell will continue us: whoever stopped the agent continues only it.
	if tty, err := os.Open("/dev/tty"); err == nil {
		_ = tty.Close()
		process.AwaitCaughtSignals()                 // or the SIGCONT that ends this stop could overtake the SIGTSTP that began it
		process.Signal(os.Getpid(), syscall.SIGSTOP) // Go cannot give SIGTSTP its default back
	}
}

func (directIO) TakeOutputFlag() (printed, onScreen bool) { return false, false }

func (directIO) NotifyBriefPending() {}
