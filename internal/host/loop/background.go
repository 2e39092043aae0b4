package loop

import (
	"syscall"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

const goesOnWarning = "a session goes on in the background, with the brief, the guard and the gate, " +
	"but without restarts, budgets, --until or notifications"

// settleBackground deals with the launch's sessions in the agent's daemon, once the agent's own process has ended. If
// reanchor ended that, the conversation must end too. Otherwise the person has left it to go on, and that is reported.
func (w *worker) settleBackground() (goesOn bool) {
	runner, hasWorkers := w.launcher.(agent.WorkerRunner)
	if !hasWorkers || !w.isRecorded() {
		return false
	}
	current := w.files.CurrentOrEmpty()
	endedByUs := w.decision.Op != policy.Nothing || w.status.get().endSignal == syscall.SIGTERM
	sessions := runner.BackgroundSessions(w.plan.Env, w.files.Dir, current.Context(current.Session, "").Transcript)
	for _, session := range sessions {
		w.keepHooks()
		isLaunched := session.Continues || current.HasSession(session.Session)
		if session.IsStopped || isLaunched && endedByUs && w.stopBackground(session) {
			continue
		}
		goesOn = goesOn || isLaunched
		host.Warnf("%s; `%s` opens it", goesOnWarning, w.agentCommand(session.AttachArgs))
	}
	isInTmux := len(sessions) == 0 && w.invocation.Detaches && procs.Alive(current.HookProcess)
	switch {
	case isInTmux && endedByUs:
		procs.Signal(current.HookProcess, syscall.SIGTERM)
	case isInTmux:
		w.keepHooks()
		host.Warn(goesOnWarning)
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
		w.log.Record(event.Warned("a background session may lose our hooks, and with them the brief, the guard and the gate: " + err.Error()))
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
