package attach

import (
	"errors"
	"fmt"
	"os"

	"reanchor/internal/host"
	"reanchor/internal/host/link"
	"reanchor/internal/host/process"
	"reanchor/internal/sys/terminal"
)

// Options says how a launch relates to the terminal that starts it.
type Options struct {
	Detach, Unattended bool
	DetachKey          string
	// Interactive is set for a known agent that will show its screen.
	Interactive bool
	Summary     host.ExitSummary
}

// Start carries out the plan, and returns the status that this process is to exit with.
func Start(p host.Plan, o Options) (int, error) {
	unattended := o.Unattended && p.Launch != ""
	switch {
	case o.Detach && p.Launch == "":
		return process.ExitFault, errors.New("a detached run could not be found again without the state directory, so the agent was not started")
	case !o.Detach && unattended && p.PTY == "never" && o.Interactive:
		host.Warnf("with --pty=never the agent's screen is this terminal, so the run ends with it")
	case o.Detach, unattended:
		return o.startDetachable(p)
	}
	status, err := supervise(p)
	o.Summary.Print(p.Launch, status)
	return status, err
}

// supervise runs the agent to its end, and returns with the terminal restored.
// The status is the agent's, or 128+n for a signal; 125 to 127 come with an error.
func supervise(p host.Plan) (status int, err error) {
	if p.PTY == "never" || p.PTY != "always" && !atTerminal() {
		return superviseDirectly(p)
	}
	c, err := startClient(p)
	switch {
	case err == nil:
		return c.run()
	case p.PTY == "always":
		return process.ExitFault, err
	default:
		return superviseDirectly(p) // The agent still works without a PTY.
	}
}

// atTerminal reports whether we are the foreground job of a terminal. A background job cannot learn
// the terminal's settings, because the shell's line editor has replaced them with its own.
func atTerminal() bool {
	return terminal.Is(os.Stdin) && terminal.Is(os.Stdout) && !terminal.InBackground(os.Stdin)
}

// Host runs the hidden subcommand `reanchor host`, which is every helper, and returns its exit status.
func Host() int {
	if parent := link.Parent(); parent != nil {
		switch role, _ := (<-parent.Inbox).(link.Role); role {
		case link.RoleHost:
			return runPTYHost(parent)
		case link.RoleServer:
			return runServer(parent)
		case link.RoleWatchdog:
			return runWatchdog(parent)
		case link.RoleRescuer:
			return runRescuer(parent)
		}
	}
	return refuseToRun()
}

func refuseToRun() int {
	fmt.Fprintln(os.Stderr, "reanchor: only reanchor itself starts `host`; to supervise a command, use `reanchor run -- COMMAND`")
	return process.ExitFault
}
