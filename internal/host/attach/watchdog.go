package attach

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"reanchor/internal/host/process"
	"reanchor/internal/sys/terminal"
)

const (
	// signalLag is how long a sentinel waits for its own copy of a signal that it is asked about.
	signalLag = 50 * time.Millisecond
	// answerTimeout is how long it may be silent before we take it to be stopped: the group was, and
	// only we were continued.
	answerTimeout = time.Second
)

// watchdog is an idle process in the group that a direct host shares with the agent. It ends the
// agent if the host is killed. It also tells a signal to the whole group, such as Ctrl-C, from one
// to the host alone, which Go cannot: only the second kind is to be passed on.
//
// If it could not be started the helper is nil, and the host does without.
type watchdog struct{ helper *helper }

func startWatchdog() watchdog {
	cmd := &exec.Cmd{}
	if terminal.Is(os.Stdout) {
		cmd.Stdout = os.Stdout
	}
	h, err := startHelper(cmd)
	if err != nil {
		return watchdog{}
	}
	h.send(message{Watch: true})
	<-h.inbox // from here on it misses no signal
	return watchdog{h}
}

func (s watchdog) watch(agent int) {
	if s.helper != nil {
		s.helper.send(message{Agent: agent})
	}
}

func (s watchdog) forget() {
	if s.helper != nil {
		s.helper.send(message{Vacated: true})
	}
}

func (s watchdog) alsoReceived(sig syscall.Signal) bool {
	if s.helper == nil {
		return false
	}
	s.helper.send(message{Ask: sig})
	select {
	case answer := <-s.helper.inbox:
		return answer.Got
	case <-time.After(answerTimeout):
		_ = s.helper.process.Signal(syscall.SIGCONT)
		return (<-s.helper.inbox).Got && sig != syscall.SIGCONT
	}
}

func (s watchdog) stop() {
	if s.helper != nil {
		_ = s.helper.process.Kill()
		_ = s.helper.wait()
		s.helper.close()
	}
}

// runWatchdog is the sentinel's life.
func runWatchdog(hostLink *link) {
	signals := process.CatchSignals(syscall.SIGTSTP, syscall.SIGCONT)
	restore := terminal.SaveSettings(os.Stdout) // a shell takes the terminal back and does this itself; a script does not
	defer restore()
	unclaimed := map[os.Signal]bool{}
	hostLink.send(message{Watch: true})
	agent := 0
	for m := range hostLink.inbox {
		if m.Agent != 0 || m.Vacated {
			agent = m.Agent
			continue
		}
		for lag := time.After(signalLag); lag != nil && !unclaimed[m.Ask]; {
			select {
			case sig := <-signals:
				unclaimed[sig] = true
			case <-lag:
				// On a busy machine the time can run out before the signal has been handed on.
				for process.AwaitCaughtSignals(); len(signals) > 0; {
					unclaimed[<-signals] = true
				}
				lag = nil
			}
		}
		hostLink.send(message{Got: unclaimed[m.Ask]})
		delete(unclaimed, m.Ask)
	}
	if agent != 0 {
		job := process.JobUnder(agent, agent) // now, while the agent still holds its children together
		process.EndAbandonedAgent(agent, func(sig syscall.Signal) {
			for _, pid := range job {
				process.Signal(pid, sig)
			}
		})
	}
}
