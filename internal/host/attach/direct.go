package attach

import (
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/host/link"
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
	// The input is restored only for a killed agent, because a pager after us may have changed it and still need that.
	if status == process.ExitSignalBase+int(syscall.SIGKILL) {
		restoreInput()
	}
	return status, err
}

// directIO is the loop.AgentIO of a host without a PTY.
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

func (d directIO) Started(agent int) { d.watchdog.send(link.AgentStarted{PID: agent}) }

func (d directIO) TakeForeground() { d.running.Store(nil) }

func (d directIO) ResetTerminal() {
	d.watchdog.send(link.AgentExited{})
	d.tee.Flush()
	d.restore()
}

func (directIO) SendKeys(string) {}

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

const (
	// signalLag is how long the watchdog waits for its own copy of a signal that it is asked about.
	signalLag = 50 * time.Millisecond
	// answerTimeout bounds the host's wait for an answer. A watchdog that is silent for so long is stopped: the
	// whole group was, and only the host was continued.
	answerTimeout = time.Second
)

// watchdog is an idle process in the group that a direct host shares with the agent. If the host is killed, it
// restores the terminal once the agent is gone. It also shows whether a signal went to the whole group, as Ctrl-C
// does, or only to the host, which Go cannot tell. Only the second kind must be forwarded.
//
// If it could not be started, helper is nil and the methods do nothing.
type watchdog struct{ helper *link.Helper }

func startWatchdog() watchdog {
	cmd := &exec.Cmd{}
	if terminal.Is(os.Stdout) {
		cmd.Stdout = os.Stdout
	}
	h, err := link.StartHelper(link.RoleWatchdog, cmd)
	if err != nil {
		return watchdog{}
	}
	<-h.Inbox // After its Ready it misses no signal.
	return watchdog{h}
}

func (w watchdog) send(m link.Message) {
	if w.helper != nil {
		w.helper.Send(m)
	}
}

func (w watchdog) alsoReceived(sig syscall.Signal) bool {
	if w.helper == nil {
		return false
	}
	w.helper.Send(link.SignalQuery{Signal: sig})
	received := link.SignalAnswer{Received: true}
	select {
	case answer := <-w.helper.Inbox:
		return answer == received
	case <-time.After(answerTimeout):
		_ = w.helper.Process.Signal(syscall.SIGCONT)
		return <-w.helper.Inbox == received && sig != syscall.SIGCONT
	}
}

func (w watchdog) stop() {
	if w.helper != nil {
		_ = w.helper.Process.Kill()
		_ = w.helper.Wait()
		w.helper.Close()
	}
}

func runWatchdog(hostConn *link.Conn) int {
	signals := process.CatchSignals(syscall.SIGTSTP, syscall.SIGCONT)
	restore := terminal.SaveSettings(os.Stdout) // A shell would do this itself, but a script does not.
	defer restore()
	received := map[os.Signal]bool{}
	hostConn.Send(link.Ready{})
	agent := 0
	for m := range hostConn.Inbox {
		switch m := m.(type) {
		case link.AgentStarted:
			agent = m.PID
		case link.AgentExited:
			agent = 0
		case link.SignalQuery:
			awaitSignal(m.Signal, signals, received)
			hostConn.Send(link.SignalAnswer{Received: received[m.Signal]})
			delete(received, m.Signal)
		}
	}
	if agent != 0 {
		process.AwaitAbandonedAgent(agent)
	}
	return 0
}

// awaitSignal adds caught signals to received, until want is among them or signalLag has passed.
func awaitSignal(want os.Signal, signals <-chan os.Signal, received map[os.Signal]bool) {
	for timeout := time.After(signalLag); !received[want]; {
		select {
		case sig := <-signals:
			received[sig] = true
		case <-timeout:
			process.AwaitCaughtSignals() // On a busy machine, a caught signal may not be in its channel yet.
			for len(signals) > 0 {
				received[<-signals] = true
			}
			return
		}
	}
}
