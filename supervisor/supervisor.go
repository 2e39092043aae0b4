package supervisor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/guard/protect"
	"reanchor/internal/host"
	"reanchor/internal/host/attach"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
)

// Options says what to supervise.
type Options struct {
	// Agent names the adapter or profile. If it is empty, the command's own name is used.
	Agent string
	// Command is the program and its arguments.
	Command []string
	// Flags are reanchor's own launch flags, as on the command line.
	Flags []string
	// Messages are the person's words for the agent. Only Resume takes them.
	Messages []string
}

// Run supervises a command until it ends, and returns the exit status. Messages go to stderr.
// The program must pass its subcommands `host` and `hook` to Host and recovery.Hook.
func Run(options Options) int { return reportError(run(options, attach.Start)) }

// Resume continues a run that is not live, in the mode that it had, and returns the exit status.
// An empty name means the worktree's latest run. The options' Flags override the run's own. Their
// Agent takes over from the run's agent, and their Command holds only that agent's arguments.
func Resume(name string, options Options) int {
	return reportError(resume(name, options, attach.Start))
}

// Attach connects the terminal to the named live run, or to this worktree's latest, until the person
// detaches or the run ends. It returns 0 or the run's status, and an error if it cannot attach.
func Attach(name string) (status int, err error) { return attach.Attach(name) }

// Host is the body of the hidden subcommand `reanchor host`, which reanchor starts for itself and
// instructs through standard input. It returns the exit status.
func Host() int { return attach.Host() }

// starter carries out a plan. It is attach.Start, except in tests.
type starter func(host.Plan, attach.Options) (status int, err error)

// reportError prints err, if there is one. An error without a status of its own gets ExitFault.
func reportError(status int, err error) int {
	if err == nil {
		return status
	}
	host.Warn(err.Error())
	return cmp.Or(status, process.ExitFault)
}

func run(options Options, start starter) (int, error) {
	if len(options.Command) == 0 {
		return 0, errors.New("no command to run; give one, as in `reanchor run -- make test`")
	}
	dir, err := store.WorkingDir()
	if err != nil {
		return 0, err
	}
	settings, warnings := config.Load(store.Worktree(dir))
	flagWarnings, err := applyFlags(&settings, options.Flags, dir)
	if err != nil {
		return 0, err
	}
	j, status, err := newJob(options, settings, dir, "")
	if err != nil {
		return status, err
	}
	if j.triedShims != nil {
		return j.execAgent()
	}
	if j.invocation.Passthrough || j.helpShowsNoConversation() {
		return j.passThrough()
	}
	if err := settings.Refusal(); err != nil {
		return 0, err
	}
	warnings = append(warnings, protect.SpellingWarnings(context.Background(), j.worktree)...)
	host.Warn(slices.Concat(warnings, flagWarnings, j.approvalWarnings())...)
	if settings.Continue {
		if unfinished, found := findUnfinishedRun(j); found {
			return continueRun(j, unfinished, nil, start)
		}
	}
	if err := beginChecklist(&j.config, j.invocation); err != nil {
		return 0, err
	}
	return j.start(start, j.prepareNewRun())
}
