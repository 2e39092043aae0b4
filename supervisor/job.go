package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/profile"
	"reanchor/internal/agent/registry"
	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/host/attach"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/terminal"
)

// job is a launch being set up.
type job struct {
	command       []string
	program       string
	dir, worktree string
	config        config.Config
	adapter       agent.Adapter // nil for any other command
	invocation    agent.Invocation
	profile       *profile.Profile // nil if it has none
	launch        store.Launch
	// tried are the shims through which a launch of ours has come back to us.
	tried []string
	// hooked is set when our hooks are expected to run.
	hooked bool
}

// newJob finds the agent and its program. A program's relative path starts at typedIn.
func newJob(options Options, c config.Config, dir, typedIn string) (j *job, status int, err error) {
	c.Unattended = c.Unattended || c.Detach
	j = &job{command: options.Command, dir: dir, worktree: store.Worktree(dir), config: c}
	j.adapter, err = registry.Find(cmp.Or(options.Agent, filepath.Base(j.command[0])))
	if err == nil {
		j.invocation = j.adapter.Inspect(j.command[1:])
		j.invocation.Headless = j.invocation.Headless || !terminal.Is(os.Stdout) && c.PTY != "always" && !c.Detach
	}
	if err := j.findProfile(options.Agent); err != nil {
		return nil, process.ExitFault, err
	}
	if err := j.checkPhases(); err != nil {
		return nil, process.ExitFault, err
	}
	name := j.command[0]
	if strings.Contains(name, "/") && !filepath.IsAbs(name) && typedIn != dir {
		name = filepath.Join(typedIn, name)
	}
	if j.adapter != nil {
		j.tried = self.TriedPrograms(j.command[1:])
	}
	j.program, status, err = findProgram(name, j.tried)
	return j, status, err
}

func (j *job) agentName() string {
	if j.adapter == nil {
		return ""
	}
	return j.adapter.Name()
}

func findProgram(name string, tried []string) (path string, status int, err error) {
	path, err = self.LookPastShims(name, tried...)
	switch {
	case errors.Is(err, self.ErrOnlyShim):
		return "", process.ExitNotFound, fmt.Errorf("%s %w, and PATH has no other %s; install it, or add its directory to PATH, after the shim's", path, err, filepath.Base(name))
	case err == nil || errors.Is(err, exec.ErrDot):
		path, err = filepath.Abs(path)
		return path, process.ExitFault, err
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		hint := "check its name and your PATH"
		if slices.Contains(registry.Names(), name) {
			hint = fmt.Sprintf("install it, or give its path: `reanchor run --agent %s -- /path/to/%[1]s`", name)
		}
		return "", process.ExitNotFound, fmt.Errorf("%s was not found; %s", name, hint)
	}
	return "", process.ExitNotExecutable, fmt.Errorf("cannot run %s: %w; it must be an executable file", name, errors.Unwrap(err))
}

// starter carries out a job's plan. It is job.start, except in tests.
type starter func(*job, host.Plan) (status int, err error)

func (j *job) start(plan host.Plan) (int, error) {
	return attach.Start(plan, attach.Options{
		Detach: j.config.Detach, Unattended: j.config.Unattended, DetachKey: j.config.DetachKey,
		Interactive: j.adapter != nil && !j.invocation.Headless, Summary: j.parting(),
	})
}
