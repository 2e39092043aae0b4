package attach

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/host/link"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/sys/terminal"
)

// Options says how a launch relates to the terminal that starts it.
type Options struct {
	Detach, Unattended bool
	DetachKey          string
	// Interactive is set for a known agent that will show its screen.
	Interactive bool
}

// Start carries out the plan, and returns the status that this process is to exit with.
func Start(p host.Plan, o Options) (int, error) {
	unattended := o.Unattended && p.Launch != ""
	switch {
	case o.Detach && p.Launch == "":
		return process.ExitFault, errors.New("a detached run could not be found again without the state directory, so the agent was not started")
	case !o.Detach && unattended && p.PTY == "never" && o.Interactive:
		host.Warnf("with --pty=never the agent uses this terminal directly, so the run ends when the terminal closes")
	case o.Detach, unattended:
		return o.startDetachable(p)
	}
	status, err := supervise(p)
	host.PrintExit(p.Launch)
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
		return process.ExitFault, fmt.Errorf("%w; try --pty=never", err)
	}
	return superviseDirectly(p) // The agent still works without a PTY.
}

// atTerminal reports whether we are the foreground job of a terminal. A background job cannot learn
// the terminal's settings, because the shell's line editor has replaced them with its own.
func atTerminal() bool {
	return terminal.Is(os.Stdin) && terminal.Is(os.Stdout) && !terminal.InBackground(os.Stdin)
}

// Host runs the hidden subcommand `reanchor host`, which is every helper, and returns its exit status.
func Host() int {
	if children := spawn.Abandoned(); len(children) > 0 {
		process.EndAbandoned(children)
		return 0
	}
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

// wantsScreen reports whether a run that outlives its terminal gets a PTY.
func (o Options) wantsScreen(p host.Plan) bool {
	switch {
	case p.PTY != "auto":
		return p.PTY == "always"
	case o.Interactive, p.Screen.Profile.TypesBrief():
		return true
	}
	return !o.Detach && atTerminal()
}

// startDetachable carries out the plan under an attach server, and becomes its first client.
func (o Options) startDetachable(p host.Plan) (int, error) {
	key := detachKey(o.DetachKey)
	client := &attachClient{in: os.Stdin, out: os.Stdout, starter: true}
	if run, err := store.OpenLaunch(p.Launch).Run(); err == nil {
		client.runID = run.ID()
	}
	screen := o.wantsScreen(p)
	switch {
	case o.Detach:
	case screen:
		if !terminal.Is(client.in) {
			client.in = openKeyboard()
		}
		if err := client.takeTerminal(key); err != nil {
			return o.failed(p, err)
		}
	case !terminal.Is(os.Stdout):
		client.out = os.Stderr
	}

	serverConfig, fds := o.serverConfig(p, screen, client.in)
	server, err := link.StartHelper(link.RoleServer, &exec.Cmd{SysProcAttr: &syscall.SysProcAttr{Setsid: true}})
	fds.Close()
	if err != nil {
		return o.failed(p, err)
	}
	client.server, client.signals = server.Conn, process.CatchSignals(syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(client.signals)
	process.ReapAsInit()
	server.Send(serverConfig)

	follow := client.show
	if o.Detach {
		follow = client.waitForStart
	}
	status, ended := follow()
	server.Close()
	if !ended && process.IsInit() {
		return waitAsInit(server, client.signals), nil
	}
	return status, nil
}

func (o Options) failed(p host.Plan, err error) (int, error) {
	host.PrintExit(p.Launch)
	return process.ExitFault, err
}

// openKeyboard opens the source of keys for when standard input is the agent's data.
func openKeyboard() *os.File {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		tty, _ = os.Open(os.DevNull)
	}
	return tty
}

// serverConfig also returns the descriptors that the server is to inherit.
func (o Options) serverConfig(p host.Plan, screen bool, keys *os.File) (c link.ServerConfig, fds link.InheritedFDs) {
	if screen && o.Detach {
		p.Env = withTerm(p.Env)
	}
	c = link.ServerConfig{
		Host: link.HostConfig{Plan: link.Plan(p), Piped: !screen}, Detach: o.Detach,
		Size: terminal.SizeOf(keys, os.Stdout), LogOutput: !screen || !o.Interactive,
	}
	if settings, err := terminal.Settings(keys); err == nil && !terminal.InBackground(keys) {
		c.Settings = &settings
	}
	info, err := os.Stdin.Stat()
	switch {
	case err != nil, terminal.Is(os.Stdin):
	case !screen, !o.Detach && info.Mode()&os.ModeCharDevice == 0:
		c.Host.Input = fds.Add(syscall.Stdin)
	case info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0:
		host.Warnf("a detached interactive agent gets its input from `reanchor attach`, so standard input is not read; " +
			"to pipe data in, run the agent headless")
	}
	if o.Detach {
		return c, fds
	}
	if !screen && !terminal.Is(os.Stdout) {
		c.Stdout = fds.Add(syscall.Stdout)
	}
	if terminal.Is(os.Stderr) {
		c.Split = c.Stdout != 0
	} else if !sameFile(os.Stdout, os.Stderr) {
		c.Split, c.Stderr = true, fds.Add(syscall.Stderr)
	}
	return c, fds
}

// withTerm sets TERM for an agent that was started without a terminal, for example by cron.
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

// waitAsInit keeps the container alive until the detached run ends, and returns the run's status.
func waitAsInit(server *link.Helper, signals <-chan os.Signal) int {
	go func() {
		for sig := range signals {
			if sig != syscall.SIGHUP {
				_ = server.Process.Signal(sig)
			}
		}
	}()
	exit, failed := errors.AsType[*exec.ExitError](server.Wait())
	switch {
	case !failed:
		return 0
	case exit.Exited():
		return exit.ExitCode()
	}
	return process.ExitFault
}
