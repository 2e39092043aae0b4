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
	watchdog := startWatchdog()
	defer watchdog.stop()

	tee := screen.StartTee(p)
	agentIO := directIO{watchdog, tee, func() { restoreOutput(); restoreInput() }, new(atomic.Pointer[exec.Cmd])}
	events, finished := make(chan loop.Event), make(chan struct{})
	defer close(finished)
	go agentIO.forwardSignals(signals, events, finished)

	status, err = loop.Run(p, agentIO, events)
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
func (d directIO) forwardSignals(signals <-chan os.Signal, events chan<- loop.Event, finished <-chan struct{}) {
	for {
		select {
		case caught := <-signals:
			sig, agent := caught.(syscall.Signal), d.running.Load()
			// A signal to the whole group has missed an agent that starts while we ask the watchdog.
			toGroup := d.watchdog.alsoReceived(sig)
			delivered := toGroup && agent != nil && agent == d.running.Load()
			select {
			case events <- loop.Signalled{Signal: sig, Delivered: delivered}:
			case <-finished:
			}
		case <-finished:
			return
		}
	}
}

func (d directIO) Connect(agent *exec.Cmd) {
	d.running.Store(agent) // Now, because the agent may run before its start has returned.
	agent.Stdin, agent.Stdout, agent.Stderr = os.Stdin, os.Stdout, os.Stderr
	if d.tee != nil {
		agent.Stdout = d.tee.Writer
		if sameFile(os.Stderr, os.Stdout) {
			agent.Stderr = d.tee.Writer
		}
	}
}

func (d directIO) Started(agent int) { d.watchdog.watch(agent) }

func (d directIO) TakeForeground() { d.running.Store(nil) }

func (d directIO) ResetTerminal() {
	d.watchdog.forget()
	d.tee.Flush()
	d.restore()
}

func (directIO) SendKeys(string) bool { return false }

func (directIO) SignalJob(agent int, sig syscall.Signal) { process.SignalHostedJob(agent, sig) }

func (directIO) Suspend(cause syscall.Signal) {
	if cause == syscall.SIGTTIN || cause == syscall.SIGTTOU {
		return // The terminal has stopped the whole group, including us.
	}
	// Without a terminal no shell would continue us, and whoever stopped the agent continues only the agent.
	if tty, err := os.Open("/dev/tty"); err == nil {
		_ = tty.Close()
		process.AwaitCaughtSignals()                 // Otherwise the SIGCONT could overtake the SIGTSTP before it.
		process.Signal(os.Getpid(), syscall.SIGSTOP) // Go cannot restore SIGTSTP's default action.
	}
}

func (directIO) TakeOutputFlag() (printed, onScreen bool) { return false, false }

func (directIO) NotifyBriefPending() {}
