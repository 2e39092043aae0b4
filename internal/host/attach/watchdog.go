package attach

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"reanchor/internal/host/link"
	"reanchor/internal/host/process"
	"reanchor/internal/sys/terminal"
)

const (
	// signalLag is how long the watchdog waits for its own copy of a signal that it is asked about.
	signalLag = 50 * time.Millisecond
	// answerTimeout bounds the host's wait for an answer. A watchdog that is silent for so long is stopped: the
	// whole group was, and only the host was continued.
	answerTimeout = time.Second
)

// watchdog is an idle process in the group that a direct host shares with the agent. It ends the agent if the
// host is killed. It also shows whether a signal went to the whole group, as Ctrl-C does, or only to the host,
// which Go cannot tell. Only the second kind must be forwarded.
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

func (w watchdog) watch(agent int) {
	if w.helper != nil {
		w.helper.Send(link.AgentStarted{PID: agent})
	}
}

func (w watchdog) forget() {
	if w.helper != nil {
		w.helper.Send(link.AgentExited{})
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
		job := process.JobUnder(agent, agent) // Now, while they are still its descendants.
		process.EndAbandonedAgent(agent, func(sig syscall.Signal) {
			for _, pid := range job {
				process.Signal(pid, sig)
			}
		})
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
