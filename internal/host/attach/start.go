package attach

import (
	"errors"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
)

// Options says how a launch relates to the terminal that starts it.
type Options struct {
	Detach, Unattended bool
	DetachKey          string
	// Interactive is set for an agent with an adapter that will show its screen.
	Interactive bool
	Summary     host.ExitSummary
}

// Start carries out the plan, and returns the status that this process is to exit with.
func Start(p host.Plan, o Options) (int, error) {
	switch {
	case o.Detach && p.Launch == "":
		return process.ExitFault, errors.New("a detached run could not be found again without the state directory, so the agent was not started")
	case !o.Detach && (!o.Unattended || p.Launch == ""):
	case !o.Detach && p.PTY == "never" && o.Interactive:
		host.Warnf("with --pty=never the agent's screen is this terminal, so the run ends with it")
	default:
		return o.startKept(p)
	}
	status, err := supervise(p)
	o.Summary.Print(p.Launch, status)
	return status, err
}
