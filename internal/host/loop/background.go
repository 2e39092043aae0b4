package loop

import (
	"context"
	"slices"
	"syscall"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/host/notify"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

const continuesWarning = "a session continues in the background, with the brief, the guard and the gate, " +
	"but without restarts, budgets, --until or notifications"

// settleBackground deals with the launch's sessions in the agent's daemon, once the agent's own process has ended. If
// reanchor ended that, the conversation must end too. Otherwise the person has left it to go on, and that is reported.
func (w *worker) settleBackground() (goesOn bool) {
	_, hasWorkers := w.launcher.(agent.WorkerRunner)
	if !hasWorkers || !w.isRecorded() {
		return false
	}
	current := w.files.CurrentOrEmpty()
	endedByUs := w.decision.Op != policy.Nothing || w.status.get().endSignal == syscall.SIGTERM
	sessions := slices.DeleteFunc(host.BackgroundSessions(current, w.plan.Env), func(s agent.BackgroundSession) bool { return s.Scratch != w.files.Dir })
	for _, session := range sessions {
		w.keepHooks()
		isLaunched := host.IsRunsConversation(session, current)
		if session.IsStopped || isLaunched && endedByUs && w.stopBackground(session) {
			continue
		}
		goesOn = goesOn || isLaunched
		host.Warnf("%s; `%s` opens it", continuesWarning, w.agentCommand(session.AttachArgs))
	}
	isInTmux := len(sessions) == 0 && w.invocation.Detaches && procs.Alive(current.HookProcess)
	switch {
	case isInTmux && endedByUs:
		procs.Signal(current.HookProcess, syscall.SIGTERM)
	case isInTmux:
		w.keepHooks()
		host.Warn(continuesWarning)
		return true
	}
	return goesOn
}

func (w *worker) keepHooks() {
	program, err := self.Path()
	if err == nil {
		err = w.files.Keep(program)
	}
	if err != nil {
		w.log.Record(event.Warned("a background session may lose reanchor's hooks, and with them the brief, the guard and the gate: " + err.Error()))
	}
}

func (w *worker) stopBackground(session agent.BackgroundSession) (stopped bool) {
	err := w.Processes.RunSubcommand(w.status.untilNextEndSignal(), w.plan, session.StopArgs)
	if err != nil {
		w.log.Record(event.Warned("`" + w.agentCommand(session.StopArgs) + "` failed, so the conversation still runs: " + err.Error()))
	}
	return err == nil
}

func (w *worker) agentCommand(args []string) string {
	return shell.Join(append([]string{w.launcher.Name()}, args...))
}

// handOver ends a launch whose conversation goes on. A restart would make a second copy of it.
func (w *worker) handOver(status int) policy.Decision {
	if w.decision.Op == policy.End {
		return w.decision
	}
	return endWith(status, protocol.HandedOver, "")
}

// warnOfOtherSessions is for a restricted launch whose screen now lists sessions that do not have its hooks.
func (l *launch) warnOfOtherSessions() {
	isOther := func(s agent.BackgroundSession) bool { return s.Scratch != l.files.Dir }
	if !l.plan.HookedAgent.IsRestricted || l.invocation.Detaches || !slices.ContainsFunc(host.BackgroundSessions(l.files.CurrentOrEmpty(), l.plan.Env), isOther) {
		return
	}
	const warning = "the agent's list has sessions that began elsewhere; this launch's brief, guard, gate, --forbid and --protect do not apply in them"
	l.log.Record(event.Warned(warning))
	if l.policy.Headless || !l.hasAgent() {
		host.Warn(warning)
		return
	}
	// No notifier gets this warning, so the terminal needs it even under `--notify terminal`. `status` shows it too.
	_ = notify.Send(context.Background(), []string{"terminal"}, notify.Event{Text: warning})
}
