package attach

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"reanchor/internal/sys/self"
	"reanchor/internal/sys/spawn"
)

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

// inheritedFDs are descriptors that the next child will inherit under the same numbers.
type inheritedFDs []int

// lend gives the number of a copy of fd, or 0 if there can be none.
func (l *inheritedFDs) lend(fd int) int {
	lent, err := syscall.Dup(fd)
	if err != nil {
		return 0
	}
	*l = append(*l, lent)
	return lent
}

func (l inheritedFDs) close() {
	for _, fd := range l {
		_ = syscall.Close(fd)
	}
}

// inherited takes a loan, which no child then gets. It is nil for 0.
func inherited(fd int) *os.File {
	if fd == 0 {
		return nil
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}
