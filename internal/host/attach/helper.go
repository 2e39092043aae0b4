package attach

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"reanchor/internal/host/process"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/sys/terminal"
)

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
				return hostOnPTY(l, m.Start, rescue)
			case m.Keep != nil:
				return keep(l, m.Keep)
			case m.Guard:
				standToRescue(l)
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

// helper is a `reanchor host` process of ours. Its link is its standard input, which leaves the
// higher descriptors to whatever the person passed for the agent.
type helper struct {
	*link
	process *os.Process
	wait    func() error
}

// startHelper runs cmd, which gives only the output streams and the attributes, as a helper.
func startHelper(cmd *exec.Cmd) (*helper, error) {
	program, err := self.Path()
	if err != nil {
		return nil, fmt.Errorf("cannot find our own executable: %w", err)
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, fmt.Errorf("cannot open a link to the host: %w", err)
	}
	defer func() { _ = theirs.Close() }()
	cmd.Path, cmd.Args, cmd.Stdin = program, []string{program, "host"}, theirs
	wait, err := spawn.Start(cmd)
	if err != nil {
		_ = ours.Close()
		return nil, fmt.Errorf("cannot start the host: %w", err)
	}
	return &helper{link: newLink(ours), process: cmd.Process, wait: wait}, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	err = syscall.SetNonblock(fds[0], true) // so that Close interrupts a read
	return os.NewFile(uintptr(fds[0]), "link"), os.NewFile(uintptr(fds[1]), "link"), err
}
