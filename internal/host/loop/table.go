package loop

import (
	"syscall"

	"reanchor/internal/host/process"
)

// phase is where the agent is in its life.
type phase int

const (
	notStarted phase = iota // the first process is being prepared
	running
	suspended // stopped, until the person's shell continues it
	leaving   // told to end, and killed when the grace is over
	over
)

// hostState is all that the host remembers.
type hostState struct {
	phase  phase
	status int // the agent's, once it is over
	// quit is the latest signal by which the person asked for an end. No agent starts after one.
	quit syscall.Signal
}

// hasAgent reports whether there is a process to signal and wait for.
func (s hostState) hasAgent() bool { return s.phase != notStarted && s.phase != over }

// Event is something that happened to the host.
type Event interface{ isHostEvent() }

type (
	// Signalled is a signal meant for the agent. It is delivered if the agent got it as we did.
	Signalled struct {
		Signal    syscall.Signal
		Delivered bool
	}
	AgentStopped struct{ Signal syscall.Signal }
	AgentExited  struct{ Status int }
	AgentKilled  struct{ Signal syscall.Signal }
	ClientLost   struct{}
	graceOver    struct{}
	// dismissed is our own decision that the agent is to end.
	dismissed struct{}
)

func (Signalled) isHostEvent()    {}
func (AgentStopped) isHostEvent() {}
func (AgentExited) isHostEvent()  {}
func (AgentKilled) isHostEvent()  {}
func (ClientLost) isHostEvent()   {}
func (graceOver) isHostEvent()    {}
func (dismissed) isHostEvent()    {}

// effect is something that the host is to do.
type effect interface{ isEffect() }

type (
	signalAgent syscall.Signal
	// signalJob reaches the agent and all that it started and that did not leave its process group.
	signalJob  syscall.Signal
	startGrace struct{}
	// suspendUs shows the person's shell that the agent has stopped.
	suspendUs syscall.Signal
)

func (signalAgent) isEffect() {}
func (signalJob) isEffect()   {}
func (startGrace) isEffect()  {}
func (suspendUs) isEffect()   {}

// step is every decision on the agent's process.
func step(s hostState, event Event) (hostState, []effect) {
	switch e := event.(type) {
	case Signalled:
		return stepSignalled(s, e)
	case ClientLost:
		return stepSignalled(s, Signalled{Signal: syscall.SIGHUP})
	case AgentStopped:
		if s.phase == leaving {
			return s, []effect{signalJob(syscall.SIGCONT)}
		}
		return hostState{phase: suspended, quit: s.quit}, []effect{suspendUs(e.Signal)}
	case AgentExited:
		return hostState{over, e.Status, s.quit}, nil
	case AgentKilled:
		// The agent may be a launcher, as npm's codex is, whose real program must not go on alone.
		return hostState{over, process.ExitSignalBase + int(e.Signal), s.quit}, []effect{signalJob(syscall.SIGHUP), signalJob(syscall.SIGCONT)}
	case graceOver:
		if s.hasAgent() {
			return s, []effect{signalJob(syscall.SIGKILL)}
		}
	case dismissed:
		next, effects := stepSignalled(s, Signalled{Signal: syscall.SIGTERM})
		next.quit = s.quit
		return next, effects
	}
	return s, nil
}

func stepSignalled(s hostState, e Signalled) (hostState, []effect) {
	switch e.Signal {
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM:
		s.quit = e.Signal
	}
	var effects []effect
	switch {
	case !s.hasAgent() && e.Signal == syscall.SIGTSTP:
		return s, []effect{suspendUs(e.Signal)}
	case !s.hasAgent():
		return s, nil // The last one's pid may be another's by now.
	case e.Delivered:
	case s.phase == suspended && e.Signal == syscall.SIGTSTP:
		// This one stopped the agent already. It may be handled after `fg`, and must not stop it again.
	case e.Signal == syscall.SIGTERM, e.Signal == syscall.SIGUSR1, e.Signal == syscall.SIGUSR2:
		effects = append(effects, signalAgent(e.Signal))
	default: // those that a terminal sends, it sends to the whole job
		effects = append(effects, signalJob(e.Signal))
	}
	switch {
	case s.phase != leaving && (e.Signal == syscall.SIGTERM || e.Signal == syscall.SIGHUP):
		s.phase = leaving
		effects = append(effects, signalJob(syscall.SIGCONT), startGrace{}) // a stopped agent cannot end
	case s.phase == suspended && e.Signal == syscall.SIGCONT:
		s.phase = running
	}
	return s, effects
}
