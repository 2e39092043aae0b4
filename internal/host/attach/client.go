package attach

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/host/screen"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/terminal"
)

// foregroundPoll is how often a client in the background looks whether it has the terminal again: a shell
// does not signal a running job on `fg`. It also bounds the wait for a stop that gets discarded.
const foregroundPoll = 100 * time.Millisecond

// client relays between the person's terminal and the PTY, whose master it holds, so that no byte
// passes through the host.
type client struct {
	relay   *terminal.Relay
	host    *helper
	tap     *screen.Tap
	signals chan os.Signal
	agent   int
	// stopped is true from the agent's stop until we have had it continued.
	stopped bool
	retry   <-chan time.Time
}

func startClient(p host.Plan) (*client, error) {
	c := &client{}
	relay, err := terminal.NewRelay(os.Stdin, os.Stdout, func(rescue terminal.Rescue) {
		c.host.send(message{Rescue: &rescue})
	})
	if err != nil {
		return nil, fmt.Errorf("%w; try --pty=never", err)
	}
	c.relay = relay

	order := orderFor(p)
	var lent inheritedFDs
	defer func() { lent.close() }()
	if term.IsTerminal(syscall.Stdout) {
		order.Terminal = lent.lend(syscall.Stdout)
	} else if term.IsTerminal(syscall.Stdin) {
		order.Terminal = lent.lend(syscall.Stdin)
	}
	cmd := &exec.Cmd{Stdout: relay.TTY, Stderr: os.Stderr, SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: syscall.Stdout}}
	if sameFile(os.Stderr, os.Stdout) && terminal.Is(os.Stdout) {
		cmd.Stderr = relay.TTY
	}
	_ = procs.Adopt() // the host's children come to us if it is killed
	c.host, err = startHelper(cmd)
	if err != nil {
		relay.Close()
		return nil, fmt.Errorf("%w; try --pty=never", err)
	}
	c.signals = process.CatchSignals(syscall.SIGWINCH, syscall.SIGCONT)
	c.tap = screen.Watch(p, relay.Keyboard(), terminal.SizeOf(os.Stdin, os.Stdout))
	relay.Tap = newActivityTap(p, c.host.link, c.tap)
	relay.Start()
	c.host.send(message{Start: order})
	return c, nil
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (c *client) run() (status int, err error) {
	defer signal.Stop(c.signals)
	process.ReapAsInit()
	told := c.serve()
	result := waitForHost(c.host, c.agent, told, c.relay.Close)
	c.tap.Flush()
	if result.Error != "" {
		return result.Status, errors.New(result.Error)
	}
	return result.Status, nil
}

// waitForHost waits for a host that has told its outcome, or is lost if that is nil. It calls
// release once the agent is gone.
func waitForHost(hostLink *helper, agent int, told *outcome, release func()) outcome {
	if told == nil && agent != 0 {
		process.EndAbandonedAgent(agent, func(sig syscall.Signal) { process.Signal(-agent, sig) })
	}
	release()
	hostLink.close()
	err := hostLink.wait()
	process.ReapOrphans(0)
	if told == nil {
		return outcome{Status: process.ExitFault, Error: fmt.Sprintf("the host was lost (%v), so the agent was ended; `reanchor resume` takes the run up", err)}
	}
	return *told
}

// serve serves the terminal until the host tells the outcome. It returns nil if the host is lost.
func (c *client) serve() *outcome {
	for {
		select {
		case m, ok := <-c.host.inbox:
			switch {
			case !ok, m.Outcome != nil:
				return m.Outcome
			case m.Agent != 0:
				c.agent = m.Agent
			case m.Vacated:
				c.agent = 0
				c.relay.Reset()
				c.tap.Flush()
				c.host.send(m)
			case m.Keys != "":
				c.relay.Type(m.Keys)
			case m.Owed:
				c.tap.NotifyBriefPending()
			case m.Stopped:
				c.suspend()
			}
		case sig := <-c.signals:
			switch sig {
			case syscall.SIGWINCH:
				c.relay.Resize()
			case syscall.SIGCONT:
				c.resume()
			default:
				c.host.send(message{Signal: sig.(syscall.Signal)})
			}
		case <-c.retry:
			c.resume()
		case <-c.relay.HungUp():
			c.host.send(message{Signal: syscall.SIGHUP})
		}
	}
}

// suspend stops our whole job, as Ctrl-Z would have. With no shell to continue it the kernel
// discards the signal, and the retry has the agent go on.
func (c *client) suspend() {
	c.relay.Pause()
	c.stopped, c.retry = true, time.After(foregroundPoll)
	process.SuspendOwnJob()
}

func (c *client) resume() {
	c.retry = nil
	foreground := c.relay.Resume()
	if !foreground {
		c.retry = time.After(foregroundPoll)
	}
	switch {
	case c.stopped:
		c.stopped = false
		c.host.send(message{Signal: syscall.SIGCONT})
	case !foreground && c.relay.WantsKeys():
		// A terminal stops a background job that wants its keys.
		c.host.send(message{Signal: syscall.SIGSTOP})
	}
}

// activityTap is what a client or a keeper does with the agent's terminal beside relaying it.
type activityTap struct {
	*screen.Tap
	// outputSeen has a value while the host is to be told of output.
	outputSeen chan struct{}
}

// newActivityTap feeds tap, and for a command without hooks tells the host when there is output.
func newActivityTap(p host.Plan, hostLink *link, tap *screen.Tap) activityTap {
	f := activityTap{Tap: tap}
	if p.Agent == "" && p.Launch != "" {
		f.outputSeen = make(chan struct{}, 1)
		go func() {
			for range f.outputSeen {
				hostLink.send(message{Printed: true})
				time.Sleep(host.PollInterval / 2)
			}
		}()
	}
	return f
}

// Output takes what the agent prints.
func (f activityTap) Output(output []byte) {
	f.Tap.Output(output)
	select {
	case f.outputSeen <- struct{}{}:
	default:
	}
}
