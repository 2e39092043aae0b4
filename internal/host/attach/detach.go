package attach

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/terminal"
)

// wantsScreen says whether a run that outlives its terminal gets a PTY.
func (o Options) wantsScreen(p host.Plan) bool {
	switch {
	case p.PTY != "auto":
		return p.PTY == "always"
	case o.Interactive, p.Screen.Profile.TypesBrief():
		return true
	}
	return !o.Detach && atTerminal()
}

// startDetachable carries out the plan under a keeper, and stays to watch unless it is to detach.
func (o Options) startDetachable(p host.Plan) (int, error) {
	key := detachKey(o.DetachKey)
	v := &attachClient{in: os.Stdin, out: os.Stdout, starter: true}
	if run, err := store.OpenLaunch(p.Launch).Run(); err == nil {
		v.runID = run.ID()
	}
	screen := o.wantsScreen(p)
	switch {
	case o.Detach:
	case screen:
		if !terminal.Is(v.in) {
			v.in = openKeyboard()
		}
		if err := v.takeTerminal(key); err != nil {
			return o.failed(p, err)
		}
	case !terminal.Is(os.Stdout):
		v.out = os.Stderr
	}

	order, lent := o.serverConfig(p, screen, v.in)
	keeper, err := startHelper(&exec.Cmd{SysProcAttr: &syscall.SysProcAttr{Setsid: true}})
	lent.close()
	if err != nil {
		return o.failed(p, err)
	}
	v.server, v.signals = keeper.link, process.CatchSignals(syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(v.signals)
	process.ReapAsInit()
	keeper.send(message{Keep: order})

	var status int
	var over bool
	if o.Detach {
		status, over = v.waitForStart()
	} else {
		status, over = v.show()
	}
	keeper.close()
	if !over && process.IsInit() {
		return waitAsInit(keeper, v.signals), nil
	}
	return status, nil
}

func (o Options) failed(p host.Plan, err error) (int, error) {
	o.Summary.Print(p.Launch, process.ExitFault)
	return process.ExitFault, err
}

// openKeyboard is where keys come from when standard input is the agent's data.
func openKeyboard() *os.File {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		tty, _ = os.Open(os.DevNull)
	}
	return tty
}

// serverConfig also gives the descriptors that the order lends to the next child.
func (o Options) serverConfig(p host.Plan, screen bool, keys *os.File) (order *keepOrder, lent inheritedFDs) {
	if screen && o.Detach {
		p.Env = withTerm(p.Env)
	}
	order = &keepOrder{
		Start: orderFor(p), Parting: o.Summary, Detach: o.Detach, Size: terminal.SizeOf(keys, os.Stdout),
		Lines: !screen || !o.Interactive,
	}
	order.Start.Piped = !screen
	if settings, err := terminal.Settings(keys); err == nil && !terminal.InBackground(keys) {
		order.Settings = &settings
	}
	switch info, err := os.Stdin.Stat(); {
	case err != nil, terminal.Is(os.Stdin):
	case !screen, !o.Detach && info.Mode()&os.ModeCharDevice == 0:
		order.Start.Input = lent.lend(syscall.Stdin)
	case info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0:
		host.Warnf("a detached screen takes keys from `reanchor attach`, so standard input is not read; to give it as data, run the agent headless")
	}
	if o.Detach {
		return order, lent
	}
	if !screen && !terminal.Is(os.Stdout) {
		order.Stdout = lent.lend(syscall.Stdout)
	}
	if terminal.Is(os.Stderr) {
		order.Split = order.Stdout != 0
	} else if order.Split = !sameFile(os.Stdout, os.Stderr); order.Split {
		order.Stderr = lent.lend(syscall.Stderr)
	}
	return order, lent
}

// withTerm names a terminal for an agent that was started from none, as by cron.
func withTerm(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return entry == "TERM=" || entry == "TERM=dumb" })
	if !slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "TERM=") }) {
		env = append(env, "TERM=xterm-256color")
	}
	return env
}

func detachKey(name string) terminal.DetachKey {
	key, err := terminal.ParseDetachKey(name)
	if err != nil {
		fallback := config.Default().DetachKey
		host.Warnf("detach_key: %v. Until then it is %s", err, fallback)
		key, _ = terminal.ParseDetachKey(fallback)
	}
	return key
}

// waitAsInit keeps the container up for a run that goes on unwatched, and gives the run's status.
func waitAsInit(keeper *helper, signals <-chan os.Signal) int {
	go func() {
		for sig := range signals {
			if sig != syscall.SIGHUP {
				_ = keeper.process.Signal(sig)
			}
		}
	}()
	exit, failed := errors.AsType[*exec.ExitError](keeper.wait())
	switch {
	case !failed:
		return 0
	case exit.Exited():
		return exit.ExitCode()
	}
	return process.ExitFault
}
