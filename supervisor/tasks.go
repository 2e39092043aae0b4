package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/report"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/planning"
)

// checkPhases refuses a --tasks that cannot be carried out, and turns off such a --review with a warning.
func checkPhases(c *config.Config, invocation agent.Invocation, dir string) error {
	if invocation.Passthrough {
		return nil
	}
	obstacle := phaseObstacle(invocation)
	if c.Tasks == "" {
		if c.KeepGoing {
			return errors.New("--keep-going works only with --tasks")
		}
		if obstacle == "" && !invocation.Headless && !c.Unattended {
			obstacle = "reanchor cannot tell when the work is finished in an interactive session; add --unattended"
		}
		if c.Review && obstacle != "" {
			host.Warnf("there will be no review: %s", obstacle)
			c.Review = false
		}
		return nil
	}
	switch {
	case obstacle != "":
		return errors.New("--tasks cannot be used: " + obstacle)
	case c.Verify == "":
		return errors.New("--tasks marks a task as done only when --verify passes; add it, as in --verify 'go test ./...'")
	case c.KeepGoing && (!bool(c.Checkpoints) || checkpoint.RootOf(dir) == ""):
		return errors.New("--keep-going moves a failed task's changes to a checkpoint, so it needs a git repository and --checkpoints=on")
	}
	if !filepath.IsAbs(c.Tasks) {
		c.Tasks = filepath.Join(dir, c.Tasks)
	}
	c.Unattended = c.Unattended || !invocation.Headless
	_, err := planning.Read(c.Tasks)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--tasks: there is no file %s; write one with a line like `- [ ] Add the parser` for each task", c.Tasks)
	} else if err != nil {
		return fmt.Errorf("--tasks: %w", err)
	}
	host.Warn(report.SkippedTaskLines(c.Tasks)...)
	return nil
}

// phaseObstacle returns the reason why a fresh session could not be given a brief, or "".
func phaseObstacle(invocation agent.Invocation) string {
	switch {
	case invocation.NoSessions:
		return "reanchor can start new sessions only for an agent that it knows; name the agent with --agent"
	case invocation.NoRestart != "":
		return "an agent with " + invocation.NoRestart + " cannot be started again"
	case invocation.HooksOff != "":
		return invocation.HooksOff + " turns hooks off; remove that argument"
	}
	return ""
}

// beginChecklist checks that a new run of --tasks can start. It turns the person's prompt into the
// goal, because every task's session needs it.
func beginChecklist(c *config.Config, invocation agent.Invocation) error {
	if c.Tasks == "" {
		return nil
	}
	list, err := planning.Read(c.Tasks)
	switch {
	case err != nil:
		return fmt.Errorf("--tasks: %w", err)
	case len(list) == 0:
		return fmt.Errorf("--tasks: %s has no task; write each as a line like `- [ ] Add the parser`", c.Tasks)
	case len(list.Open()) == 0:
		return fmt.Errorf("--tasks: every task in %s is marked as done; add a task, or uncheck one", c.Tasks)
	case invocation.Session != "":
		return errors.New("--tasks starts each task in a new session, so it cannot resume one; remove the agent's resume argument")
	case invocation.MakesWorktree:
		return errors.New("--tasks does not work when the agent creates its own worktree; create one with `git worktree add`, and start there")
	}
	c.Goal = strings.TrimSpace(c.Goal + "\n\n" + strings.TrimPrefix(invocation.Prompt, "/goal "))
	return nil
}
