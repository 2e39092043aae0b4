package loop

import (
	"context"
	"os/exec"
	"syscall"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/shell"
	"reanchor/internal/sys/spawn"
	"reanchor/protocol"
)

// settleBackground deals with the launch's sessions in the agent's daemon, once the agent's own process has ended. If
// reanchor ended that, the conversation must end too. Otherwise the person has left it to go on, and that is reported.
func (w *worker) settleBackground() (goesOn bool) {
	runner, hasWorkers := w.launcher.(agent.WorkerRunner)
	if !hasWorkers || !w.isRecorded() {
		return false
	}
	endedByUs := w.decision.Op != policy.Nothing || w.status.get().endSignal == syscall.SIGTERM
	for _, session := range runner.BackgroundSessions(w.plan.Env, w.files.Dir) {
		program, err := self.Path()
		if err == nil {
			err = w.files.Keep(program)
		}
		if err != nil {
			w.log.Record(event.Warned("a background session may lose our hooks, and with them the brief, the guard and the gate: " + err.Error()))
		}
		if session.IsStopped || session.IsLaunched && endedByUs && w.stopBackground(session) {
			continue
		}
		goesOn = goesOn || session.IsLaunched
		host.Warnf("a session goes on in the background, with the brief, the guard and the gate, but without restarts, budgets, "+
			"--until or notifications; `%s` opens it", w.agentCommand(session.AttachArgs))
	}
	return goesOn
}

func (w *worker) stopBackground(session agent.BackgroundSession) (stopped bool) {
	ctx, cancel := context.WithTimeout(w.status.untilNextEndSignal(), host.SetupTimeout)
	defer cancel()
	stop := exec.CommandContext(ctx, w.plan.Program, session.StopArgs...)
	stop.Env, stop.Dir = host.WithTrail(w.plan.Env, session.StopArgs, w.plan.Program), "/"
	if err := spawn.Run(stop); err != nil {
		w.log.Record(event.Warned("`" + w.agentCommand(session.StopArgs) + "` failed, so the conversation still runs: " + err.Error()))
		return false
	}
	return true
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
