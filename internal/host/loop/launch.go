package loop

import (
	"context"
	"slices"
	"sync"
	"syscall"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// launch is what the machine and all parts of the worker share.
type launch struct {
	System
	plan       host.Plan
	files      store.Launch
	launcher   agent.Launcher
	invocation agent.Invocation
	io         AgentIO
	log        *host.Recorder
	status     *sharedStatus
	policy     policy.State
	// background counts the notifiers and the pruning, which only the launch's end waits for.
	background sync.WaitGroup
}

func newLaunch(system System, plan host.Plan, io AgentIO, log *host.Recorder) *launch {
	l := &launch{System: system, plan: plan, io: io, log: log, status: newSharedStatus()}
	l.files, l.launcher = store.OpenLaunch(plan.Launch), plan.Launcher()
	l.invocation = l.launcher.Inspect(plan.Given)
	run, err := l.load()
	if err != nil {
		return l // With the zero policy, the agent is started once and never again.
	}
	l.policy.Policy = policy.Policy{
		Config:        run.Config,
		HookedAgent:   plan.HookedAgent,
		Detaches:      l.invocation.Detaches,
		HasAdapter:    run.State.Agent != "",
		Hooked:        !l.invocation.NoSessions,
		Headless:      run.State.Headless,
		Irreplaceable: l.invocation.NoRestart != "",
		Resumable:     plan.Screen.Profile.CanResume() && !plan.Screen.Fallback,

		StartsWithoutHook: l.invocation.LateHooks,
		ChoosesSession:    !slices.Equal(l.launcher.Continue(plan.Given, agent.Continuation{}), plan.Given),
	}
	if l.policy.Hooked {
		l.policy.HowToGiveUp = brief.HowToGiveUp(probe.SelfCommand() + " note")
	}
	l.policy.Inherit(run.State)
	return l
}

func (l *launch) isRecorded() bool { return l.plan.Launch != "" }

// currentRun is looked up each time, because a resumed conversation moves the launch to its own run.
func (l *launch) currentRun() (store.Run, error) {
	if !l.isRecorded() {
		return store.Run{}, store.ErrNone
	}
	return l.files.Run()
}

// load reads the run's state and configuration. Hooks add to the journal at any time.
func (l *launch) load() (probe.Run, error) {
	if !l.isRecorded() {
		return probe.Run{}, store.ErrNone
	}
	return probe.OfLaunch(l.files)
}

func (l *launch) takeCheckpoint(run probe.Run, occasion string) {
	_, warnings := run.TakeCheckpoint(l.status.untilNextEndSignal(), occasion)
	l.log.Record(warnings...)
}

func (l *launch) endRequested() bool { return l.status.get().endSignal != 0 }
func (l *launch) hasAgent() bool     { return l.status.get().state.hasAgent() }

// endBySignal ends a launch that got a signal to end at a time when no agent could give it a status.
func (l *launch) endBySignal() policy.Decision {
	return endWith(process.ExitSignalBase+int(l.status.get().endSignal), protocol.Stopped, "")
}

func endByFault(cause string) policy.Decision {
	return endWith(process.ExitFault, protocol.GaveUp, cause)
}

func endWith(status int, reason protocol.Reason, cause string) policy.Decision {
	return policy.Decision{Op: policy.End, Status: status, Reason: reason, Cause: cause}
}

// snapshot is the machine's state at one moment.
type snapshot struct {
	state launchState
	// pid and exitStatus belong to the agent's latest process.
	pid, exitStatus int
	// endSignal is the latest signal with which the person asked for an end, or 0.
	endSignal syscall.Signal
	// inputSignals counts the signals that have announced an input of the person's.
	inputSignals int
}

// sharedStatus is written by the machine and read by the worker.
type sharedStatus struct {
	// untilEndSignal is cancelled by the first signal to end. It is for the checks, and for preparing a start.
	untilEndSignal context.Context
	changed        chan struct{}

	mu            sync.Mutex
	now           snapshot
	nextEndSignal context.Context
	cancel        context.CancelFunc
}

func newSharedStatus() *sharedStatus {
	ctx, cancel := context.WithCancel(context.Background())
	return &sharedStatus{untilEndSignal: ctx, nextEndSignal: ctx, cancel: cancel, changed: make(chan struct{}, 1), now: snapshot{state: notStarted}}
}

func (s *sharedStatus) get() snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

func (s *sharedStatus) update(change func(*snapshot)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.now)
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *sharedStatus) requestEnd(sig syscall.Signal) {
	s.update(func(now *snapshot) {
		if now.endSignal != sig {
			now.endSignal = sig
			s.cancel()
			s.nextEndSignal, s.cancel = context.WithCancel(context.Background())
		}
	})
}

// untilNextEndSignal is for probes and clean-up, which are still needed after a signal to end.
// Repeating that signal does not cancel it. A different one, such as SIGINT after SIGTERM, does.
func (s *sharedStatus) untilNextEndSignal() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.nextEndSignal
}

// sleep returns after the duration, or as soon as done reports true.
func (s *sharedStatus) sleep(duration time.Duration, done func() bool) {
	timer := time.After(duration)
	for !done() {
		select {
		case <-s.changed:
		case <-timer:
			return
		}
	}
}
