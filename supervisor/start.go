package supervisor

import (
	"errors"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
)

// starter carries out a job's plan. It is job.start, except in tests.
type starter func(*job, host.Plan) (status int, err error)

// start carries out the plan, and gives the status that this process is to exit with.
func (j *job) start(p host.Plan) (int, error) {
	switch {
	case j.config.Detach && p.Launch == "":
		return process.ExitFault, errors.New("a detached run could not be found again without the state directory, so the agent was not started")
	case !j.config.Detach && (!j.config.Unattended || p.Launch == ""):
	case !j.config.Detach && p.PTY == "never" && j.adapter != nil && !j.invocation.Headless:
		host.Warnf("with --pty=never the agent's screen is this terminal, so the run ends with it")
	default:
		return j.startKept(p)
	}
	status, err := supervise(p)
	j.farewell(status)
	return status, err
}
