package attach

import (
	"os"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/sys/terminal"
)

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
