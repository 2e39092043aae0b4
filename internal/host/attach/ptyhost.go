package attach

import (
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"reanchor/internal/host/loop"
	"reanchor/internal/host/process"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/sys/terminal"
)

// runPTYHost runs in the leader of the PTY's session, whose standard output is the PTY.
// Under a keeper that may be a pipe instead.
func runPTYHost(client *link, order *startOrder, rescue terminal.Rescue) int {
	screen := inherited(order.Terminal)
	events, finished, clientGone := make(chan loop.Event), make(chan struct{}), make(chan struct{})
	report := func(event loop.Event) {
		select {
		case events <- event:
		case <-finished:
		}
	}
	go func(signals <-chan os.Signal) {
		for sig := range signals {
			report(loop.Signalled{Signal: sig.(syscall.Signal)})
		}
	}(process.CatchSignals())
	seat := ptyIO{
		client: client, resetDone: make(chan struct{}, 1), restore: terminal.SaveSettings(os.Stdout),
		piped: order.Piped, input: inherited(order.Input), outputSeen: new(atomic.Bool),
	}
	go func() {
		defer close(clientGone)
		seat.serveClient(screen, rescue, report)
	}()

	status, err := loop.Run(order.plan(), seat, events)
	close(finished)

	// The foreground job is hung up when a session's leader exits. Unwrapped, what the agent left
	// in the background would live on.
	takeForeground()

	result := outcome{Status: status}
	if err != nil {
		result.Error = err.Error()
	}
	client.send(message{Outcome: &result})
	<-clientGone // until then it may still need a rescue
	return status
}

// serveClient turns the client's messages into events, and restores the terminal if it did not.
func (s ptyIO) serveClient(screen *os.File, rescue terminal.Rescue, report func(loop.Event)) {
	for m := range s.client.inbox {
		switch {
		case m.Vacated:
			select {
			case s.resetDone <- struct{}{}:
			default:
			}
		case m.Printed:
			s.outputSeen.Store(true)
		case m.Rescue != nil:
			rescue = *m.Rescue
		case m.Signal != 0:
			report(loop.Signalled{Signal: m.Signal})
		}
	}
	close(s.resetDone)
	report(loop.ClientLost{})
	if screen != nil {
		rescue.Apply(screen)
	}
}

// ptyIO makes the agent the PTY's foreground job. As the session's leader it would be in an
// orphaned group, where Ctrl-Z is discarded.
type ptyIO struct {
	client *link
	// resetDone delivers the client's word that it has undone the last agent's modes.
	resetDone chan struct{}
	restore   func()
	piped     bool
	input     *os.File // nil unless the agent reads something other than the PTY
	// outputSeen is set when the client tells of some.
	outputSeen *atomic.Bool
}

func (ptyIO) TakeForeground() { takeForeground() }

func (s ptyIO) ResetTerminal() {
	select {
	case <-s.resetDone: // one that came too late
	default:
	}
	s.client.send(message{Vacated: true})
	select {
	case <-s.resetDone:
	case <-time.After(answerTimeout):
	}
	s.restore()
	terminal.DiscardInput(os.Stdout) // it was meant for the agent that is gone
}

// takeForeground makes the host the PTY's foreground job. No child may inherit the ignored signal.
func takeForeground() {
	defer spawn.Pause()()
	signal.Ignore(syscall.SIGTTOU)
	_ = terminal.TakeForeground(os.Stdout)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTTOU) // Reset would leave it ignored
}

func (s ptyIO) Connect(agent *exec.Cmd) {
	agent.Stdout, agent.Stderr = os.Stdout, os.Stderr
	agent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Foreground: !s.piped, Ctty: syscall.Stdout}
	if s.input != nil {
		agent.Stdin = s.input
	} else if !s.piped {
		agent.Stdin = os.Stdout
	}
}

func (s ptyIO) Started(agent int)                     { s.client.send(message{Agent: agent}) }
func (ptyIO) SignalJob(agent int, sig syscall.Signal) { process.Signal(-agent, sig) }
func (s ptyIO) Suspend(syscall.Signal)                { s.client.send(message{Stopped: true}) }

func (s ptyIO) SendKeys(keys string) bool {
	if !s.piped {
		s.client.send(message{Keys: keys})
	}
	return !s.piped
}

func (s ptyIO) TakeOutputFlag() (printed, onScreen bool) { return s.outputSeen.Swap(false), !s.piped }

func (s ptyIO) NotifyBriefPending() { s.client.send(message{Owed: true}) }
