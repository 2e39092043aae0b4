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
	"reanchor/internal/sys/spawn"
	"reanchor/internal/sys/terminal"
)

// runPTYHost is the host's process, and leads the PTY's session. Its standard output is the PTY, or a pipe of
// the attach server.
func runPTYHost(client *link.Conn) int {
	var rescue terminal.Rescue // The client takes the terminal before it lets the agent start.
	for m := range client.Inbox {
		switch m := m.(type) {
		case terminal.Rescue:
			rescue = m
		case link.HostConfig:
			return superviseOnPTY(client, m, rescue)
		}
	}
	return refuseToRun()
}

func superviseOnPTY(client *link.Conn, config link.HostConfig, rescue terminal.Rescue) int {
	screen := link.Inherited(config.Terminal)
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
	agentIO := &ptyIO{
		client: client, resetDone: make(chan struct{}, 1), restore: terminal.SaveSettings(os.Stdout),
		piped: config.Piped, input: link.Inherited(config.Input),
	}
	go func() {
		defer close(clientGone)
		agentIO.serveClient(screen, rescue, report)
	}()

	status, err := loop.Run(host.Plan(config.Plan), agentIO, events)
	close(finished)

	// The foreground job gets SIGHUP when a session's leader exits. That must not be the agent's job,
	// because its background processes would survive it without reanchor.
	agentIO.TakeForeground()

	result := link.Outcome{Status: status}
	if err != nil {
		result.Error = err.Error()
	}
	client.Send(result)
	<-clientGone // Until then it may still need a rescue.
	return status
}

// ptyIO is the loop.AgentIO of a host on a PTY. It makes the agent the foreground job, and not the session's
// leader, because Ctrl-Z is discarded in a leader's orphaned process group.
type ptyIO struct {
	client *link.Conn
	// resetDone delivers the client's TerminalWasReset.
	resetDone  chan struct{}
	restore    func()
	piped      bool
	input      *os.File // nil unless the agent reads something other than the PTY
	outputSeen atomic.Bool
}

// serveClient turns the client's messages into events, and restores the terminal if it did not.
func (p *ptyIO) serveClient(screen *os.File, rescue terminal.Rescue, report func(loop.Event)) {
	for m := range p.client.Inbox {
		switch m := m.(type) {
		case link.TerminalWasReset:
			trySend(p.resetDone)
		case link.OutputSeen:
			p.outputSeen.Store(true)
		case terminal.Rescue:
			rescue = m
		case syscall.Signal:
			report(loop.Signalled{Signal: m})
		}
	}
	close(p.resetDone)
	report(loop.ClientLost{})
	if screen != nil {
		rescue.Apply(screen)
	}
}

func (p *ptyIO) ResetTerminal() {
	select {
	case <-p.resetDone: // a late answer for an earlier agent
	default:
	}
	p.client.Send(link.ResetTerminal{})
	select {
	case <-p.resetDone:
	case <-time.After(answerTimeout):
	}
	p.restore()
	terminal.DiscardInput(os.Stdout) // It was meant for the agent that has exited.
}

// TakeForeground makes the host the PTY's foreground job. No child may inherit the ignored signal.
func (*ptyIO) TakeForeground() {
	defer spawn.Pause()()
	signal.Ignore(syscall.SIGTTOU)
	terminal.TakeForeground(os.Stdout)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTTOU) // signal.Reset would leave it ignored.
}

func (p *ptyIO) Connect(agent *exec.Cmd) {
	agent.Stdout, agent.Stderr = os.Stdout, os.Stderr
	agent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Foreground: !p.piped, Ctty: syscall.Stdout}
	if p.input != nil {
		agent.Stdin = p.input
	} else if !p.piped {
		agent.Stdin = os.Stdout
	}
}

func (p *ptyIO) Started(agent int)                     { p.client.Send(link.AgentStarted{PID: agent}) }
func (*ptyIO) SignalJob(agent int, sig syscall.Signal) { process.Signal(-agent, sig) }
func (p *ptyIO) Suspend(syscall.Signal)                { p.client.Send(link.AgentStopped{}) }

func (p *ptyIO) SendKeys(keys string) {
	if !p.piped {
		p.client.Send(link.Keys(keys))
	}
}

func (p *ptyIO) TakeOutputFlag() (printed, onScreen bool) { return p.outputSeen.Swap(false), !p.piped }

func (p *ptyIO) NotifyBriefPending() { p.client.Send(link.BriefPending{}) }
