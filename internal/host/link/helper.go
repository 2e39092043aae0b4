package link

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"reanchor/internal/sys/platform"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/spawn"
)

// Role is a helper's first message, and says what it is to be. Package attach describes each.
type Role string

const (
	RoleHost     Role = "host"   // then gets a HostConfig
	RoleServer   Role = "server" // then gets a ServerConfig
	RoleWatchdog Role = "watchdog"
	RoleRescuer  Role = "rescuer"
)

// Helper is a `reanchor host` process that we started. Its Conn is its standard input, which leaves
// the higher descriptors to whatever the person passed for the agent.
type Helper struct {
	*Conn
	Process *os.Process
	Wait    func() error
}

// StartHelper starts a helper. The caller sets only the output streams and the attributes of cmd.
func StartHelper(role Role, cmd *exec.Cmd) (*Helper, error) {
	program, err := self.Path()
	if err != nil {
		return nil, fmt.Errorf("cannot find reanchor's own executable: %w", err)
	}
	ours, theirs, err := SocketPair()
	if err != nil {
		return nil, fmt.Errorf("cannot connect to reanchor's supervising process: %w", err)
	}
	defer theirs.Close()
	cmd.Path, cmd.Args, cmd.Stdin = program, []string{program, "host"}, theirs
	if !platform.Portable && !self.IsThisBuild(program) {
		cmd.Path = "/proc/self/exe" // We have no kept copy, and an upgrade has just replaced our file.
	}
	wait, err := spawn.Start(cmd)
	if err != nil {
		_ = ours.Close()
		return nil, fmt.Errorf("cannot start reanchor's supervising process: %w", err)
	}
	h := &Helper{Conn: NewConn(ours), Process: cmd.Process, Wait: wait}
	h.Send(role)
	return h, nil
}

// Parent returns a helper's connection to the process that started it, or nil if this is not a helper.
func Parent() *Conn {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeSocket == 0 {
		return nil
	}
	self.PinBuild()
	return NewConn(os.Stdin)
}

// SocketPair returns two connected sockets. Close and deadlines interrupt a read of ours.
func SocketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	err = syscall.SetNonblock(fds[0], true)
	return os.NewFile(uintptr(fds[0]), "link"), os.NewFile(uintptr(fds[1]), "link"), err
}

// InheritedFDs are descriptors that the next child will inherit under the same numbers.
type InheritedFDs []int

// Add returns the number of an inheritable copy of fd, or 0 if it cannot be copied.
func (f *InheritedFDs) Add(fd int) int {
	dup, err := syscall.Dup(fd)
	if err != nil {
		return 0
	}
	*f = append(*f, dup)
	return dup
}

// Close closes the parent's copies.
func (f *InheritedFDs) Close() {
	for _, fd := range *f {
		_ = syscall.Close(fd)
	}
}

// Inherited opens an inherited descriptor, which no later child inherits. It returns nil for 0.
func Inherited(fd int) *os.File {
	if fd == 0 {
		return nil
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}
