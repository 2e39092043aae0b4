package attach

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/terminal"
)

// Attach joins the terminal to the live run that name means, or to this worktree's latest, until
// the person detaches or the run ends. It gives 0 or the run's status, and an error if it cannot.
func Attach(name string) (status int, err error) {
	if err := store.RequirePerson(); err != nil {
		return 0, errors.New("only a person can attach, and this was run from inside a supervised agent; run it in a terminal of your own")
	}
	dir, err := store.WorkingDir()
	if err != nil {
		return 0, err
	}
	run, err := store.FindRun(name, dir)
	if err != nil {
		return 0, err
	}
	now, err := run.Current()
	if err != nil {
		return 0, err
	}
	over := fmt.Errorf("run %s is not live; `reanchor report %[1]s` tells how it went, and `reanchor resume %[1]s` takes it up", run.ID())
	if !run.Live(now) {
		return 0, over
	}
	launch := run.Launch(now.Launch)
	conn, err := dial(launch)
	if errors.Is(err, os.ErrNotExist) {
		return 0, fmt.Errorf("run %s belongs to the terminal that started it; only one started with -d or --unattended can be attached to. Try `reanchor log -f %[1]s`", run.ID())
	} else if err != nil {
		return 0, fmt.Errorf("cannot reach run %s: %w; `reanchor status %[1]s` tells where it stands", run.ID(), err)
	}
	v := &attachClient{keeper: newLink(conn), run: run.ID(), in: os.Stdin, out: os.Stdout}
	defer v.keeper.close()
	offered := (<-v.keeper.inbox).Offer
	switch {
	case offered == nil:
		return 0, over
	case !offered.Screen:
		if terminal.Is(os.Stderr) {
			host.Warnf("following the output of run %s; Ctrl-C leaves it running", v.run)
		}
	case !terminal.Is(os.Stdin) || !terminal.Is(os.Stdout):
		return 0, fmt.Errorf("run %s has a screen, which needs a terminal; with ssh, add -t. Or try `reanchor log -f %[1]s`", v.run)
	default:
		settings, _ := launch.Config() // its stand-in has the default key
		if err := v.takeTerminal(detachKey(settings.DetachKey)); err != nil {
			return 0, err
		}
	}
	v.signals = process.CatchSignals(syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(v.signals)
	status, _ = v.watch()
	return status, nil
}
