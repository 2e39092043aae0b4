package attach

import (
	"errors"
	"fmt"
	"os"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/terminal"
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
		return superviseDirectly(p) // the lack of a PTY must not cost the session
	}
}

// atTerminal says whether the terminal is ours to lend. A job that starts in the background cannot
// learn its settings: the shell's line editor has its own in place.
func atTerminal() bool {
	return terminal.Is(os.Stdin) && terminal.Is(os.Stdout) && !terminal.InBackground(os.Stdin)
}

// Host is the body of the hidden subcommand `reanchor host`, which reanchor starts for itself and
// instructs through standard input. It returns the exit status.
func Host() int {
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeSocket != 0 {
		self.PinBuild()
		l := newLink(os.Stdin)
		var rescue terminal.Rescue // the client takes the terminal before it orders the start
		for m := range l.inbox {
			switch {
			case m.Rescue != nil:
				rescue = *m.Rescue
			case m.Start != nil:
				return runPTYHost(l, m.Start, rescue)
			case m.Keep != nil:
				return runServer(l, m.Keep)
			case m.Guard:
				runRescuer(l)
				return 0
			case m.Watch:
				runWatchdog(l)
				return 0
			}
		}
	}
	fmt.Fprintln(os.Stderr, "reanchor: only reanchor itself starts `host`; to supervise a command, use `reanchor run -- COMMAND`")
	return process.ExitFault
}
