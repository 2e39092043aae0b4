package attach

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/host/link"
	"reanchor/internal/host/process"
	"reanchor/internal/host/screen"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/terminal"
)

// foregroundPoll is how often a client in the background checks for the terminal, because `fg` does
// not signal a running job. It is also the wait for a stop signal that the kernel may discard.
const foregroundPoll = 100 * time.Millisecond

type client struct {
	relay   *terminal.Relay
	host    *link.Helper
	tap     *screen.Tap
	signals chan os.Signal
	agent   int
	stopped bool // the agent is stopped, and waits for our SIGCONT
	retry   <-chan time.Time
}

func startClient(p host.Plan) (c *client, err error) {
	c = &client{}
	c.relay, err = terminal.NewRelay(os.Stdin, os.Stdout, func(rescue terminal.Rescue) { c.host.Send(rescue) })
	if err != nil {
		return nil, err
	}
	config := link.HostConfig{Plan: link.Plan(p)}
	var fds link.InheritedFDs
	defer fds.Close()
	if terminal.Is(os.Stdout) {
		config.Terminal = fds.Add(syscall.Stdout)
	} else if terminal.Is(os.Stdin) {
		config.Terminal = fds.Add(syscall.Stdin)
	}
	cmd := &exec.Cmd{Stdout: c.relay.TTY, Stderr: os.Stderr}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: syscall.Stdout}
	if sameFile(os.Stderr, os.Stdout) && terminal.Is(os.Stdout) {
		cmd.Stderr = c.relay.TTY
	}
	_ = procs.Adopt() // The host's children become ours if it is killed.
	c.host, err = link.StartHelper(link.RoleHost, cmd)
	if err != nil {
		c.relay.Close()
		return nil, err
	}
	c.signals = process.CatchSignals(syscall.SIGWINCH, syscall.SIGCONT)
	c.tap = screen.Watch(p, c.relay.Keyboard(), terminal.SizeOf(os.Stdin, os.Stdout))
	c.relay.Tap = newActivityTap(p, c.host.Conn, c.tap)
	c.relay.Start()
	c.host.Send(config)
	return c, nil
}

func (c *client) run() (status int, err error) {
	defer signal.Stop(c.signals)
	process.ReapAsInit()
	reported := c.serve()
	result := waitForHost(c.host, c.agent, reported, c.relay.Close)
	c.tap.Flush()
	if result.Error != "" {
		return result.Status, errors.New(result.Error)
	}
	return result.Status, nil
}

// serve handles messages and signals until the host reports the outcome. It returns nil if the host is lost.
func (c *client) serve() *link.Outcome {
	for {
		select {
		case m := <-c.host.Inbox:
			switch m := m.(type) {
			case nil:
				return nil
			case link.Outcome:
				return &m
			case link.AgentStarted:
				c.agent = m.PID
			case link.ResetTerminal:
				c.agent = 0
				c.relay.Reset()
				c.tap.Flush()
				c.host.Send(link.TerminalWasReset{})
			case link.Keys:
				c.relay.Type(string(m))
			case link.BriefPending:
				c.tap.NotifyBriefPending()
			case link.AgentStopped:
				c.suspend()
			}
		case sig := <-c.signals:
			switch sig {
			case syscall.SIGWINCH:
				c.relay.Resize()
			case syscall.SIGCONT:
				c.resume()
			default:
				c.host.Send(sig)
			}
		case <-c.retry:
			c.resume()
		case <-c.relay.HungUp():
			c.host.Send(syscall.SIGHUP)
		}
	}
}

// suspend stops our whole job, as Ctrl-Z would have. With no shell to continue it, the kernel
// discards the signal, and the retry continues the agent.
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
		c.host.Send(syscall.SIGCONT)
	case !foreground && c.relay.WantsKeys():
		c.host.Send(syscall.SIGSTOP) // A terminal stops a background job that reads its keys.
	}
}

// waitForHost waits for the host to exit. If it reported no outcome, it was lost, and its cleaner
// ends the agent first. release is called once the agent is gone.
func waitForHost(h *link.Helper, agent int, reported *link.Outcome, release func()) link.Outcome {
	if reported == nil && agent != 0 {
		process.AwaitAbandonedAgent(agent)
	}
	release()
	h.Close()
	err := h.Wait()
	process.ReapOrphans(0)
	if reported != nil {
		return *reported
	}
	problem := fmt.Sprintf("reanchor's supervising process died (%v), so the agent was ended; `reanchor resume` continues the run", cmp.Or(h.Err(), err))
	return link.Outcome{Status: process.ExitFault, Error: problem}
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// activityTap feeds a screen.Tap. For a command without hooks it also tells the host about output,
// which is then the only sign of activity.
type activityTap struct {
	*screen.Tap
	outputSeen chan struct{}
}

func newActivityTap(p host.Plan, hostConn *link.Conn, tap *screen.Tap) activityTap {
	t := activityTap{Tap: tap}
	if p.Agent == "" && p.Launch != "" {
		t.outputSeen = make(chan struct{}, 1)
		go func() {
			for range t.outputSeen {
				hostConn.Send(link.OutputSeen{})
				time.Sleep(host.PollInterval / 2)
			}
		}()
	}
	return t
}

func (t activityTap) Output(output []byte) {
	t.Tap.Output(output)
	trySend(t.outputSeen)
}

// trySend signals on a channel unless it is full or nil.
func trySend(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
