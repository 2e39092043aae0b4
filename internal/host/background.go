package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/shell"
	"reanchor/internal/sys/spawn"
)

// BackgroundSessions lists the sessions under the daemon of the run's agent, whoever began them.
func BackgroundSessions(current *state.Current, env []string) []agent.BackgroundSession {
	adapter, _ := registry.Find(current.Agent)
	runner, hasWorkers := adapter.(agent.WorkerRunner)
	if !hasWorkers {
		return nil
	}
	return runner.BackgroundSessions(env, current.Context(current.Session, "").Transcript)
}

// IsRunsConversation reports whether a background session has, or is about to take, the run's conversation.
func IsRunsConversation(session agent.BackgroundSession, current *state.Current) bool {
	return current.HasSession(session.Session) || session.Continues && filepath.Base(session.Scratch) == current.Launch
}

// StopInBackground ends the conversation of a run without a host, if the agent's daemon has it.
func StopInBackground(current *state.Current) (found bool, err error) {
	sessions := slices.DeleteFunc(BackgroundSessions(current, os.Environ()), func(session agent.BackgroundSession) bool {
		return session.IsStopped || !IsRunsConversation(session, current)
	})
	for _, session := range sessions {
		program, stopErr := self.LookPastShims(current.Agent)
		if stopErr == nil {
			stopErr = Plan{Program: program, Env: os.Environ()}.RunSubcommand(context.Background(), session.StopArgs)
		}
		if stopErr != nil {
			command := shell.Join(append([]string{current.Agent}, session.StopArgs...))
			err = errors.Join(err, fmt.Errorf("the conversation is still running in the background, because `%s` failed: %w", command, stopErr))
		}
	}
	return len(sessions) > 0, err
}

// RunSubcommand runs the plan's program with other arguments, to its end.
func (p Plan) RunSubcommand(ctx context.Context, args []string) error {
	ctx, cancel := context.WithTimeout(ctx, SetupTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Program, args...)
	cmd.Env, cmd.Dir = WithTrail(p.Env, args, p.Program), "/"
	return spawn.Run(cmd)
}
