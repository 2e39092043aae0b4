package attach

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/host"
	"reanchor/internal/host/link"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/terminal"
)

// startTimeout is how long -d waits for the first agent, whose start the host may have to delay.
const startTimeout = 10 * time.Second

// Attach shows the named live run, or this worktree's latest, until the person detaches or the run
// ends. It returns 0 or the run's status.
func Attach(name string) (status int, err error) {
	if err := store.RequirePerson(); err != nil {
		return 0, errors.New("only a person can attach, and this was run from inside a supervised agent; run it in a terminal of your own")
	}
	dir, err := store.WorkingDir()
	if err != nil {
		return 0, err
	}
	run, err := store.FindRun(name, dir, registry.Signatures()...)
	if err != nil {
		return 0, err
	}
	current, err := run.Current()
	if err != nil {
		return 0, err
	}
	id, launch := run.ID(), run.Launch(current.Launch)
	notLive := fmt.Errorf("run %s is not running; `reanchor report %[1]s` shows how it went, and `reanchor resume %[1]s` continues it", id)
	if !run.Live(current) {
		return 0, notLive
	}
	server, err := link.Dial(launch)
	if other, ok := errors.AsType[link.OtherBuildError](err); ok {
		status, err = other.Run("attach", id)
		if err != nil {
			return 0, fmt.Errorf("cannot reach run %s: %w, and %w; attach with that version, or try `reanchor log -f %[1]s`", id, other, err)
		}
		return status, nil
	} else if errors.Is(err, os.ErrNotExist) {
		return 0, fmt.Errorf("run %s belongs to the terminal that started it; only one started with -d or --unattended can be attached to. "+
			"Try `reanchor log -f %[1]s`", id)
	} else if err != nil {
		return 0, fmt.Errorf("cannot reach run %s: %w; check it with `reanchor status %[1]s`", id, err)
	}
	defer server.Close()
	c := &attachClient{server: server, runID: id, in: os.Stdin, out: os.Stdout}
	offer, ok := (<-server.Inbox).(link.Offer)
	switch {
	case !ok:
		return 0, notLive
	case !offer.Screen:
		if terminal.Is(os.Stderr) {
			host.Warnf("following the output of run %s; press Ctrl-C to detach and leave it running", id)
		}
	case !terminal.Is(os.Stdin) || !terminal.Is(os.Stdout):
		return 0, fmt.Errorf("run %s is interactive, so attaching needs a terminal; with ssh, add -t. Or try `reanchor log -f %[1]s`", id)
	default:
		settings, _ := launch.Config() // After an error it has the default key.
		if err := c.takeTerminal(detachKey(settings.DetachKey)); err != nil {
			return 0, err
		}
	}
	c.signals = process.CatchSignals(syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(c.signals)
	status, _ = c.show()
	return status, nil
}

type attachClient struct {
	server  *link.Conn
	runID   string
	in, out *os.File
	signals chan os.Signal
	// starter is set in the process that started the run. Its signals are meant for the agent.
	starter bool

	// These are set when the run has a screen.
	relay    *terminal.Relay
	rescuer  *link.Helper
	detached chan struct{} // closed by the detach key
	hungUp   <-chan struct{}
	key      terminal.DetachKey
	stopped  bool // the agent is stopped, and waits for our SIGCONT
	retry    <-chan time.Time
}

func (c *attachClient) takeTerminal(key terminal.DetachKey) (err error) {
	c.rescuer, err = link.StartHelper(link.RoleRescuer, &exec.Cmd{Stdout: c.out, SysProcAttr: &syscall.SysProcAttr{Setsid: true}})
	if err != nil {
		return err
	}
	near, far, err := link.SocketPair()
	if err != nil {
		return fmt.Errorf("cannot connect to the terminal: %w", err)
	}
	c.relay = terminal.RelayOver(near, far, c.in, c.out, func(rescue terminal.Rescue) { c.rescuer.Send(rescue) })
	c.key, c.detached, c.hungUp, c.out = key, make(chan struct{}), c.relay.HungUp(), far
	return nil
}

// waitForStart prints the run's id once its agent has started, or else why it has not.
func (c *attachClient) waitForStart() (status int, ended bool) {
	for timeout := time.After(startTimeout); timeout != nil; {
		select {
		case m := <-c.server.Inbox:
			switch m := m.(type) {
			case nil:
				host.Warnf("the run's background process exited before the agent started; try again without -d")
				return process.ExitFault, true
			case link.Outcome:
				host.Warn(m.Lines()...)
				return m.Status, true
			case link.AgentStarted:
				timeout = nil
			}
		case <-timeout:
			timeout = nil
		}
	}
	fmt.Println(c.runID)
	return 0, false
}

// show shows the run. Then it restores the terminal and says why it has stopped showing it.
func (c *attachClient) show() (status int, ended bool) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // Handing each piece of output to another thread costs more than showing it.
	if c.relay != nil {
		c.relay.Start()
	}
	c.sendSize() // The server expects the size before any key.
	if c.relay != nil {
		go c.forwardKeys()
	}
	last := c.serve()
	outcome, ended := last.(link.Outcome)
	if c.relay != nil {
		if !ended {
			c.relay.Reset()
			_, _ = c.out.WriteString("\r\n\x1b[J") // The cursor may be anywhere in the agent's screen.
		}
		c.relay.Close()
		c.rescuer.Close()
		_ = c.rescuer.Wait()
	}
	switch {
	case ended:
		host.Warn(outcome.Lines()...)
		return outcome.Status, true
	case last == link.Replaced{}:
		host.Warnf("another terminal has attached to run %s", c.runID)
	default:
		host.Warnf("run %s is still running; `reanchor attach %[1]s` returns to it", c.runID)
	}
	return 0, false
}

// serve handles messages and signals. It returns the server's Outcome or Replaced, or nil if we detach.
func (c *attachClient) serve() link.Message {
	for {
		select {
		case m := <-c.server.Inbox:
			switch m := m.(type) {
			case nil:
				return c.lostLink()
			case link.Outcome, link.Replaced:
				return m
			case link.Output:
				if c.relay != nil {
					c.relay.Show(m)
				} else if _, err := c.out.Write(m); err != nil {
					return nil
				}
			case link.ResetTerminal:
				if c.relay != nil {
					c.relay.Reset()
				}
			case link.AgentStopped:
				c.suspend()
			}
		case sig := <-c.signals:
			switch {
			case sig == syscall.SIGWINCH:
				c.sendSize()
			case sig == syscall.SIGCONT:
				c.resume()
			case sig == syscall.SIGHUP, !c.starter:
				return nil
			default:
				c.server.Send(sig)
			}
		case <-c.retry:
			c.resume()
		case <-c.detached:
			return nil
		case <-c.hungUp:
			return nil
		}
	}
}

func (c *attachClient) lostLink() link.Outcome {
	lost := "lost the connection to run " + c.runID
	if err := c.server.Err(); err != nil {
		lost += ": " + err.Error()
	}
	return link.Outcome{Status: process.ExitFault, Error: fmt.Sprintf("%s; check it with `reanchor status %s`", lost, c.runID)}
}

func (c *attachClient) suspend() {
	if c.relay == nil {
		return
	}
	c.relay.Pause()
	c.stopped = true
	process.SuspendOwnJob()
	time.Sleep(foregroundPoll) // The stop takes effect meanwhile, unless no shell could continue us.
	c.resume()
}

func (c *attachClient) resume() {
	c.retry = nil
	if c.relay == nil {
		return
	}
	foreground := c.relay.Resume()
	if !foreground {
		c.retry = time.After(foregroundPoll)
	}
	c.sendSize()
	if c.stopped {
		c.stopped = false
		c.server.Send(syscall.SIGCONT)
	}
}

func (c *attachClient) sendSize() { c.server.Send(terminal.SizeOf(c.in, os.Stdout)) }

func (c *attachClient) forwardKeys() {
	typed := make([]byte, 4096)
	for {
		n, err := c.relay.TTY.Read(typed)
		if err != nil {
			return
		}
		keys, detach := c.key.Filter(typed[:n])
		if len(keys) > 0 {
			c.server.Send(link.Keys(keys))
		}
		if detach {
			close(c.detached)
			return
		}
	}
}

// runRescuer waits for an attach client to exit, and restores the terminal if the client did not.
func runRescuer(client *link.Conn) int {
	var rescue terminal.Rescue
	for m := range client.Inbox {
		rescue, _ = m.(terminal.Rescue)
	}
	rescue.Apply(os.Stdout)
	return 0
}
