package attach

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/sys/terminal"
)

// offer is what a keeper has to show: a screen, or else lines of output.
type offer struct{ Screen bool }

// attachClient shows a kept run on the person's terminal.
type attachClient struct {
	keeper  *link
	run     string
	in, out *os.File
	signals chan os.Signal
	// starter is set in the process that started the run. A signal to it is meant for the agent.
	starter bool

	// These are set when the run has a screen.
	relay   *terminal.Relay
	rescuer *helper
	pressed chan struct{} // closed by the detach key
	hungUp  <-chan struct{}
	key     terminal.DetachKey
	stopped bool
	retry   <-chan time.Time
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
	v.key, v.pressed, v.hungUp, v.out = key, make(chan struct{}), v.relay.HungUp(), far
	return nil
}

// standToRescue is the life of a helper that restores a viewer's terminal if the viewer did not.
func standToRescue(viewer *link) {
	var rescue terminal.Rescue
	for m := range viewer.inbox {
		rescue = *m.Rescue
	}
	rescue.Apply(os.Stdout)
}

// watch shows the run, and returns with the terminal restored and the last word said.
func (v *attachClient) watch() (status int, over bool) {
	if v.relay != nil {
		v.relay.Start()
	}
	v.sendSize()
	if v.relay != nil {
		go v.passKeys()
	}
	last := v.attend()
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
		host.Warnf("another terminal has attached to run %s", v.run)
	default:
		host.Warnf("run %s goes on; `reanchor attach %[1]s` returns to it", v.run)
	}
	return 0, false
}

// attend returns the keeper's last message, or an empty one if it is we who leave.
func (v *attachClient) attend() message {
	for {
		select {
		case m, ok := <-v.keeper.inbox:
			switch {
			case !ok:
				return message{Outcome: &outcome{Status: process.ExitFault, Error: fmt.Sprintf("lost the link to run %s; `reanchor status %[1]s` tells where it stands", v.run)}}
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
				time.Sleep(recheck) // the stop takes hold meanwhile, unless no shell could continue us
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
				v.keeper.send(message{Signal: sig.(syscall.Signal)})
			}
		case <-v.retry:
			v.resume()
		case <-v.pressed:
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
		v.retry = time.After(recheck)
	}
	v.sendSize()
	if v.stopped {
		v.stopped = false
		v.keeper.send(message{Signal: syscall.SIGCONT})
	}
}

func (v *attachClient) sendSize() {
	v.keeper.send(message{Size: new(terminal.SizeOf(v.in, os.Stdout))})
}

func (v *attachClient) passKeys() {
	typed := make([]byte, 4096)
	for {
		n, err := v.relay.TTY.Read(typed)
		if err != nil {
			return
		}
		keys, pressed := v.key.Filter(typed[:n])
		if len(keys) > 0 {
			v.keeper.send(message{Input: keys})
		}
		if pressed {
			close(v.pressed)
			return
		}
	}
}
