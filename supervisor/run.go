package supervisor

import (
	"errors"

	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/host/attach"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
)

// Options says what to supervise.
type Options struct {
	// Agent names the adapter. When it is empty, a command called like a known agent is one.
	Agent string
	// Command is the program and its arguments.
	Command []string
	// Flags are reanchor's own launch flags, as on the command line.
	Flags []string
}

// Run supervises a command until it ends, and gives the exit status. Messages go to stderr.
// The program must hand its subcommands `host` and `hook` to Host and recovery.Hook.
func Run(options Options) int { return reportError(run(options, (*job).start)) }

// reportError gives the status, once the person has been told of the error.
func reportError(status int, err error) int {
	if err != nil {
		host.Warnf("%v", err)
	}
	return status
}

func run(options Options, start starter) (int, error) {
	if len(options.Command) == 0 {
		return process.ExitFault, errors.New("no command to run; give one, as in `reanchor run -- make test`")
	}
	dir, err := store.WorkingDir()
	if err != nil {
		return process.ExitFault, err
	}
	c, warnings := config.Load(store.Worktree(dir))
	if err := config.Flags(&c).Parse(options.Flags); err != nil {
		return process.ExitFault, err
	}
	j, status, err := newJob(options, c, dir, dir)
	if err != nil {
		return status, err
	}
	if j.invocation.Passthrough || j.tried != nil {
		return j.execAgent()
	}
	for _, warning := range append(warnings, j.heldOvernight()...) {
		host.Warnf("%s", warning)
	}
	if c.Continue {
		if subject, found := j.unfinished(); found {
			return j.takeUp(subject, start)
		}
	}
	if err := j.takeChecklist(); err != nil {
		return process.ExitFault, err
	}
	return start(j, j.prepare())
}

// Attach joins the terminal to the live run that name means, or to this worktree's latest, until
// the person detaches or the run ends. It returns 0 or the run's status, and an error if it cannot.
func Attach(name string) (status int, err error) { return attach.Attach(name) }

// Host is the body of the hidden subcommand `reanchor host`, which reanchor starts for itself and
// instructs through standard input. It returns the exit status.
func Host() int { return attach.Host() }
