package attach

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/terminal"
)

// Attach joins the terminal to the live run that name means, or to this worktree's latest, until
// the person detaches or the run ends. It gives 0 or the run's status, and an error if it cannot.
func Attach(name string) (status int, err error) {
	if err := store.RequirePerson(); err != nil {
		return 0, errors.New("only a person can attach, and this was run from inside a supervised agent; run it in a terminal of your own")
	}
	dir, err := store.WorkingDir()
	if err != nil {
		return 0, err
	}
	run, err := store.FindRun(name, dir)
	if err != nil {
		return 0, err
	}
	now, err := run.Current()
	if err != nil {
		return 0, err
	}
	over := fmt.Errorf("run %s is not live; `reanchor report %[1]s` tells how it went, and `reanchor resume %[1]s` takes it up", run.ID())
	if !run.Live(now) {
		return 0, over
	}
	launch := run.Launch(now.Launch)
	conn, err := dial(launch)
	if errors.Is(err, os.ErrNotExist) {
		return 0, fmt.Errorf("run %s belongs to the terminal that started it; only one started with -d or --unattended can be attached to. Try `reanchor log -f %[1]s`", run.ID())
	} else if err != nil {
		return 0, fmt.Errorf("cannot reach run %s: %w; `reanchor status %[1]s` tells where it stands", run.ID(), err)
	}
	v := &attachClient{server: newLink(conn), runID: run.ID(), in: os.Stdin, out: os.Stdout}
	defer v.server.close()
	offered := (<-v.server.inbox).Offer
	switch {
	case offered == nil:
		return 0, over
	case !offered.Screen:
		if terminal.Is(os.Stderr) {
			host.Warnf("following the output of run %s; Ctrl-C leaves it running", v.runID)
		}
	case !terminal.Is(os.Stdin) || !terminal.Is(os.Stdout):
		return 0, fmt.Errorf("run %s has a screen, which needs a terminal; with ssh, add -t. Or try `reanchor log -f %[1]s`", v.runID)
	default:
		settings, _ := launch.Config() // its stand-in has the default key
		if err := v.takeTerminal(detachKey(settings.DetachKey)); err != nil {
			return 0, err
		}
	}
	v.signals = process.CatchSignals(syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(v.signals)
	status, _ = v.show()
	return status, nil
}

// offer is what a keeper has to show: a screen, or else lines of output.
type offer struct{ Screen bool }

// attachClient shows a kept run on the person's terminal.
type attachClient struct {
	server  *link
	runID   string
	in, out *os.File
	signals chan os.Signal
	// starter is set in the process that started the run. A signal to it is meant for the agent.
	starter bool

	// These are set when the run has a screen.
	relay    *terminal.Relay
	rescuer  *helper
	detached chan struct{} // closed by the detach key
	hungUp   <-chan struct{}
	key      terminal.DetachKey
	stopped  bool
	retry    <-chan time.Time
}

func (v *attachClient) takeTerminal(key terminal.DetachKey) (err error) {
	v.rescuer, err = startHelper(&exec.Cmd{Stdout: v.out, SysProcAttr: &syscall.SysProcAttr{Setsid: true}})
	if err != nil {
		return err
	}
	v.rescuer.send(message{Guard: true})
	near, far, err := socketPair()
	if err != nil {
		return fmt.Errorf("cannot open a link to the terminal: %w", err)
	}
	v.relay = terminal.RelayOver(near, far, v.in, v.out, func(rescue terminal.Rescue) { v.rescuer.send(message{Rescue: &rescue}) })
	v.key, v.detached, v.hungUp, v.out = key, make(chan struct{}), v.relay.HungUp(), far
	return nil
}

// runRescuer is the life of a helper that restores a viewer's terminal if the viewer did not.
func runRescuer(viewer *link) {
	var rescue terminal.Rescue
	for m := range viewer.inbox {
		rescue = *m.Rescue
	}
	rescue.Apply(os.Stdout)
}

// show shows the run, and returns with the terminal restored and the last word said.
func (v *attachClient) show() (status int, over bool) {
	if v.relay != nil {
		v.relay.Start()
	}
	v.sendSize()
	if v.relay != nil {
		go v.forwardKeys()
	}
	last := v.serve()
	if v.relay != nil {
		if last.Outcome == nil {
			v.relay.Reset()
			_, _ = v.out.WriteString("\r\n\x1b[J") // the cursor may be anywhere in the agent's screen
		}
		v.relay.Close()
		v.rescuer.close()
		_ = v.rescuer.wait()
	}
	switch {
	case last.Outcome != nil:
		return last.Outcome.tell(), true
	case last.Replaced:
		host.Warnf("another terminal has attached to run %s", v.runID)
	default:
		host.Warnf("run %s goes on; `reanchor attach %[1]s` returns to it", v.runID)
	}
	return 0, false
}

// serve returns the keeper's last message, or an empty one if it is we who leave.
func (v *attachClient) serve() message {
	for {
		select {
		case m, ok := <-v.server.inbox:
			switch {
			case !ok:
				return message{Outcome: &outcome{Status: process.ExitFault, Error: fmt.Sprintf("lost the link to run %s; `reanchor status %[1]s` tells where it stands", v.runID)}}
			case m.Outcome != nil, m.Replaced:
				return m
			case m.Output != nil && v.relay != nil:
				v.relay.Show(m.Output)
			case m.Output != nil:
				if _, err := v.out.Write(m.Output); err != nil {
					return message{}
				}
			case v.relay == nil:
			case m.Vacated:
				v.relay.Reset()
			case m.Stopped:
				v.relay.Pause()
				v.stopped = true
				process.SuspendOwnJob()
				time.Sleep(foregroundPoll) // the stop takes hold meanwhile, unless no shell could continue us
				v.resume()
			}
		case sig := <-v.signals:
			switch {
			case sig == syscall.SIGWINCH:
				v.sendSize()
			case sig == syscall.SIGCONT:
				v.resume()
			case sig == syscall.SIGHUP, !v.starter:
				return message{}
			default:
				v.server.send(message{Signal: sig.(syscall.Signal)})
			}
		case <-v.retry:
			v.resume()
		case <-v.detached:
			return message{}
		case <-v.hungUp:
			return message{}
		}
	}
}

func (v *attachClient) resume() {
	v.retry = nil
	if v.relay == nil {
		return
	}
	if !v.relay.Resume() {
		v.retry = time.After(foregroundPoll)
	}
	v.sendSize()
	if v.stopped {
		v.stopped = false
		v.server.send(message{Signal: syscall.SIGCONT})
	}
}

func (v *attachClient) sendSize() {
	v.server.send(message{Size: new(terminal.SizeOf(v.in, os.Stdout))})
}

func (v *attachClient) forwardKeys() {
	typed := make([]byte, 4096)
	for {
		n, err := v.relay.TTY.Read(typed)
		if err != nil {
			return
		}
		keys, pressed := v.key.Filter(typed[:n])
		if len(keys) > 0 {
			v.server.send(message{Input: keys})
		}
		if pressed {
			close(v.detached)
			return
		}
	}
}

// startTimeout is how long -d waits to hear of the first agent, which a host may have reason to put off.
const startTimeout = 10 * time.Second

// waitForStart prints the run's id once its agent has started, or else why it has not.
func (v *attachClient) waitForStart() (status int, over bool) {
	for limit := time.After(startTimeout); limit != nil; {
		select {
		case m, ok := <-v.server.inbox:
			switch {
			case !ok:
				host.Warnf("the run's keeper ended before the agent started; try again without -d")
				return process.ExitFault, true
			case m.Outcome != nil:
				return m.Outcome.tell(), true
			case m.Agent != 0:
				limit = nil
			}
		case <-limit:
			limit = nil
		}
	}
	fmt.Println(v.runID)
	return 0, false
}
