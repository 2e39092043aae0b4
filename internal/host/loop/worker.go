package loop

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// worker does the slow work of each state. Only one piece of work runs at a time.
type worker struct {
	*launch
	observer *observer
	executor executor
	phases   phases
	ending   ending

	// decision is the start, restart or end that is being carried out.
	decision policy.Decision
	// next is the process that the machine starts when it gets the event prepared.
	next      host.Plan
	restarted bool
	// inputSignals is how many of those the policy has been asked about.
	inputSignals int
}

func newWorker(l *launch) *worker {
	o := newObserver(l)
	e := executor{l, o}
	p := phases{l, o, e, &taskProgress{}}
	return &worker{launch: l, observer: o, executor: e, phases: p, ending: ending{launch: l, executor: e, phases: p}}
}

// workFor returns the work of a state, or nil if the state only waits for an event.
func (w *worker) workFor(current launchState) func() trigger {
	switch current {
	case notStarted:
		return w.prepare
	case running, suspended:
		return w.watch
	case verifying:
		return w.judgeExit
	case backingOff, waitingForLimit:
		return w.wait
	case finishing:
		return w.finish
	}
	return nil
}

// prepare sets next to the agent's first or next process.
func (w *worker) prepare() trigger {
	w.next = w.plan
	if w.restarted {
		w.decision = w.prepareRestart(w.decision)
	} else {
		w.decision = w.prepareFirstStart()
	}
	if w.decision.Op != policy.Restart {
		return endDecided
	}
	if briefFile := w.observer.briefFile; briefFile != nil {
		briefFile.prepare()
		_ = w.addHooks(w.status.untilEndSignal, w.next.Args) // For a command without an adapter it sets HooksOff instead.
	}
	if cause := w.next.HooksOff; cause != "" {
		if end := w.executor.execute(w.plan.HookedAgent.WithoutHooks(cause)); end.Op == policy.End {
			w.decision = end
			return endDecided
		}
	}
	return prepared
}

// prepareFirstStart returns a Restart decision if the agent is to be started.
func (w *worker) prepareFirstStart() policy.Decision {
	start := policy.Decision{Op: policy.Restart, Prompt: w.launcher.Inspect(w.plan.Args).Prompt}
	if run, err := w.load(); err == nil {
		start.Fresh = run.State.Supervision.ExpectedReset == protocol.Fresh
		if w.plan.HooksOff != "" || w.invocation.HooksOff != "" { // Otherwise the first hook takes it, so that the launch need not wait for git.
			w.takeCheckpoint(run, checkpoint.AtLaunch)
		}
		w.background.Go(func() { run.Run.Store().PruneDaily(int(run.Config.KeepRuns), time.Duration(run.Config.KeepFor)) })
	}
	start = w.phases.first(start)
	if !start.Phase && w.policy.Until != "" && w.policy.Hooked { // Later rounds have it in their prompts.
		w.log.Record(event.Posted(w.policy.HowToGiveUp))
	}
	if !start.Phase || w.endRequested() {
		return start
	}
	host.Warn(start.Cause)
	ctx, cancel := context.WithTimeout(w.status.untilEndSignal, host.SetupTimeout)
	defer cancel()
	next := agent.Continuation{Prompt: start.Prompt, OmitOutputFlags: w.policy.Reviewing()}
	err := w.addHooks(ctx, w.launcher.Continue(w.plan.Given, next))
	if err != nil && !w.endRequested() {
		return endByFault("cannot start the agent: " + err.Error())
	}
	return start
}

// addHooks gives the next process its arguments and our hooks.
func (w *worker) addHooks(ctx context.Context, args []string) (err error) {
	w.next, err = w.next.WithHooks(ctx, w.launcher, args, w.policy.Headless)
	return err
}

// prepareRestart records the restart. It returns an End decision if the agent cannot be started again.
func (w *worker) prepareRestart(restart policy.Decision) policy.Decision {
	status := cmp.Or(w.status.get().exitStatus, policy.ExitUnmet)
	run, err := w.load()
	if err != nil {
		return endWith(status, protocol.GaveUp, "cannot restart the agent: "+err.Error())
	}
	ctx, cancel := context.WithTimeout(w.status.untilEndSignal, host.SetupTimeout)
	defer cancel()
	var reset []protocol.Event
	moved := w.observer.describeMove(ctx, run.State)
	if moved == "" {
		reset, err = w.continueSession(ctx, run, &restart)
	}
	switch {
	case w.endRequested():
		return w.endBySignal()
	case moved != "":
		return endWith(status, protocol.Moved, moved+", so the agent was not started again")
	case err != nil && w.plan.HookedAgent.IsRestricted && w.settingTurnsHooksOff():
		return w.plan.HookedAgent.WithoutHooks(err.Error())
	case err != nil:
		return endWith(status, protocol.GaveUp, "cannot restart the agent: "+err.Error())
	}
	w.observer.observe() // What the old process wrote last must not be taken for the new one's.
	if cause := w.observer.takeHooksOff(); cause != "" {
		if end := w.executor.execute(w.plan.HookedAgent.WithoutHooks(cause)); end.Op == policy.End {
			return end
		}
	}
	w.log.Record(restartEvents(run.State, restart)...)
	w.log.Record(reset...)
	return restart
}

// settingTurnsHooksOff reports whether the agent's settings would keep our hooks from running in the next process.
func (w *worker) settingTurnsHooksOff() bool {
	reader, ok := w.launcher.(agent.HookSettingsReader)
	return ok && reader.CheckHookSettings(agent.Setup{Args: w.plan.Given, Env: w.next.Env, Dir: w.next.Dir}) != nil
}

// continueSession gives the next process its session, prompt and directory, and corrects restart to match.
// It returns a Reset event if no hook will record one.
func (w *worker) continueSession(ctx context.Context, run probe.Run, restart *policy.Decision) ([]protocol.Event, error) {
	if w.invocation.NoSessions {
		next, reset := host.CommandContinuation(w.plan.Screen.Profile, run.State, resetReason(*restart))
		w.next.Args = w.launcher.Continue(w.plan.Given, next) // prepare adds the hooks.
		return reset, nil
	}
	next := host.Continuation(run.State, restart.Fresh, restart.Prompt, w.policy.Headless)
	next.OmitOutputFlags = w.policy.Reviewing()
	restart.Fresh, restart.Prompt = next.Session == "", next.Prompt
	w.next.Dir = host.ContinuationDir(run.State, w.invocation)
	if restart.Handoff {
		w.log.Record(event.Posted(handoff.ForNextSession(ctx, run)))
	}
	return nil, w.addHooks(ctx, w.launcher.Continue(w.plan.Given, next))
}

func resetReason(restart policy.Decision) protocol.Reason {
	if restart.Fresh {
		return protocol.Fresh
	}
	return protocol.Restart
}

func restartEvents(s *state.State, restart policy.Decision) (events []protocol.Event) {
	if s.Supervision.Wait.Reason != "" {
		events = append(events, event.Of(protocol.WaitEnded))
	}
	restarting := event.Restarting(resetReason(restart), restart.Cause, restart.Failures)
	if restart.Round || restart.Phase {
		restarting = event.AsNextRound(restarting)
	}
	return append(events, restarting)
}

// redirect changes the streams of a process that may not be the launch's only one.
func (w *worker) redirect(cmd *exec.Cmd) {
	if w.restarted && w.policy.Headless {
		cmd.Stdin = nil // It holds the original prompt, or the agent would wait for it.
	}
	mayRestart := w.policy.Restart != config.RestartNever || w.policy.Until != ""
	switch {
	case w.policy.Reviewing() && w.policy.Headless:
		cmd.Stdin, cmd.Stdout = nil, nil // The output stays the author's, and the findings go into the report.
	case w.invocation.OneResult && mayRestart:
		w.ending.result.capture(cmd)
	}
}

// watch waits for one interval, and then asks the policy about the running agent. An agent on a
// screen does not exit between rounds, so its --until check and its wait for a limit happen here too.
func (w *worker) watch() trigger {
	interval := host.IdlePollInterval
	if w.policy.Busy() || w.observer.briefFile != nil {
		interval = host.PollInterval
	}
	agentEnding := func() bool {
		current := w.status.get().state
		return current != running && current != suspended
	}
	w.decision = policy.Decision{}
	w.status.sleep(interval, func() bool { return agentEnding() || w.status.get().inputSignals != w.inputSignals })
	w.inputSignals = w.status.get().inputSignals
	if agentEnding() || !w.isRecorded() {
		return noEvent
	}
	w.decision = w.executor.execute(w.policy.Tick(w.observer.withHooksOff(w.observer.observe())))
	if w.decision.Op == policy.Restart && !w.hasAgent() {
		w.decision = policy.Decision{} // The agent exited meanwhile, perhaps because the person quit it.
	}
	if w.decision.Op == policy.Nothing {
		return noEvent
	}
	return stopDecided
}

// judgeExit records the end of the agent's process, and decides between a restart and the launch's end.
func (w *worker) judgeExit() trigger {
	status := w.status.get().exitStatus
	goesOn := w.settleBackground()
	w.observer.recordExit(status)
	seen := w.observer.observe()
	w.executor.execute(w.policy.ReportHeld(seen)) // No Tick follows a hold in the process's last seconds.
	switch {
	case goesOn:
		w.decision, w.policy.Reap = w.handOver(status), false // Its processes are in use.
	case w.endRequested():
		w.decision = endWith(status, protocol.Stopped, "")
	case w.decision.Op == policy.Dismiss: // We ended an agent that had finished, so its status means nothing.
		w.decision = w.executor.execute(w.policy.Exited(0, w.observer.withHooksOff(seen)))
	case w.decision.Op == policy.Nothing:
		w.decision = w.executor.execute(w.policy.Exited(status, w.observer.withHooksOff(seen)))
	}
	w.decision = w.phases.advance(w.policy.ResumeForInput(w.decision, seen))
	if w.decision.Op != policy.Restart {
		w.decision = w.ending.judgeResult(w.decision)
		return endDecided
	}
	w.announceRestart()
	if slices.ContainsFunc(w.decision.Record, func(e protocol.Event) bool { return e.Kind == protocol.Waiting }) {
		return limitReached
	}
	return restartDecided
}

// announceRestart clears away what the last process left, and tells the person what happens next.
func (w *worker) announceRestart() {
	w.restarted = true
	if !w.invocation.Standalone {
		// The real program under a killed wrapper must not write to the session beside its successor.
		w.io.SignalJob(w.status.get().pid, syscall.SIGKILL)
	}
	w.io.ResetTerminal()
	next := "; starting it again"
	switch wait := w.decision.At.Sub(w.Clock().Wall); {
	case w.decision.Phase:
		next = ""
	case wait > time.Minute:
		next = "; waiting until " + w.decision.At.Local().Format("Mon 15:04 MST")
	case wait >= time.Second:
		next += fmt.Sprintf(" in %s", wait.Round(time.Second))
	}
	host.Warn(w.decision.Cause + next)
}

// wait waits until the restart is due. It uses the wall clock, which runs on while the machine sleeps.
func (w *worker) wait() trigger {
	for due := w.decision.At; ; {
		now, setBack := w.observer.readClock()
		due = due.Add(-setBack)
		if w.endRequested() {
			return endDecided
		}
		if end, exceeded := w.policy.BudgetExceeded(now); exceeded {
			w.decision = end
			return endDecided
		}
		if !now.Wall.Before(due) {
			return waitOver
		}
		w.status.sleep(min(due.Sub(now.Wall), host.IdlePollInterval), w.endRequested)
	}
}

func (w *worker) finish() trigger {
	if w.decision.Op == policy.Restart {
		w.decision = w.endBySignal() // Only a signal to end leads here while a start is pending.
	}
	if cause := w.observer.takeHooksOff(); cause != "" {
		hooked := w.plan.HookedAgent
		hooked.IsRestricted = false // The run is ending anyway, so a warning is all that is left to give.
		w.executor.execute(hooked.WithoutHooks(cause))
	}
	if !w.ending.judged {
		w.decision = w.ending.judgeResult(w.decision)
	}
	w.ending.finish(w.decision)
	return finished
}
