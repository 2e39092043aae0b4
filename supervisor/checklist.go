package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"reanchor/internal/host"
	"reanchor/internal/work/planning"
)

// checkPhases refuses a --tasks that cannot be carried out, and warns of such a --review.
func (j *job) checkPhases() error {
	c := &j.config
	if j.invocation.Passthrough {
		return nil
	}
	obstacle := j.phaseObstacle()
	if c.Tasks == "" {
		if obstacle == "" && !j.invocation.Headless && !c.Unattended {
			obstacle = "an attended screen has no end of the work; add --unattended"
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
		return errors.New("--tasks ticks a task only when --verify passes; add one, as in --verify 'go test ./...'")
	}
	if !filepath.IsAbs(c.Tasks) {
		c.Tasks = filepath.Join(j.dir, c.Tasks)
	}
	c.Unattended = c.Unattended || !j.invocation.Headless
	_, err := planning.Read(c.Tasks)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--tasks: there is no file %s; write one with a line like `- [ ] Add the parser` for each task", c.Tasks)
	} else if err != nil {
		return fmt.Errorf("--tasks: %w", err)
	}
	return nil
}

// phaseObstacle says why no fresh session could be given a brief.
func (j *job) phaseObstacle() string {
	switch {
	case j.adapter == nil:
		return "only a known agent has sessions; name it with --agent"
	case j.invocation.NoRestart != "":
		return "an agent with " + j.invocation.NoRestart + " cannot be started again"
	case j.invocation.HooksOff != "":
		return j.invocation.HooksOff + " turns hooks off; leave it out"
	}
	return ""
}

// takeChecklist readies a new run of --tasks. The person's prompt becomes a goal, since it is for every session.
func (j *job) takeChecklist() error {
	c := &j.config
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
		return fmt.Errorf("--tasks: every task in %s is ticked; add one, or clear a box", c.Tasks)
	case j.invocation.Session != "":
		return errors.New("--tasks starts each task in a clean session; leave out the session to resume")
	case j.invocation.MakesWorktree:
		return errors.New("--tasks cannot follow the agent into a worktree of its own; make one with `git worktree add`, and start there")
	}
	c.Goal = strings.TrimSpace(c.Goal + "\n\n" + strings.TrimPrefix(j.invocation.Prompt, "/goal "))
	return nil
}
