package link

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func peerCredentials(socket int) (pid int, sameUser bool) {
	pid, _ = unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	peer, err := unix.GetsockoptXucred(socket, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	return pid, err == nil && int(peer.Uid) == os.Geteuid()
}

// executableOf returns the path that a process was started from twice, because macOS offers no other.
func executableOf(pid int) (path, content string) {
	const argcSize = 4 // The path follows argc.
	if args, err := unix.SysctlRaw("kern.procargs2", pid); err == nil && len(args) > argcSize {
		path = unix.ByteSliceToString(args[argcSize:])
	}
	return path, path
}

func hangUpWithParent() *syscall.SysProcAttr { return nil } // macOS has no such attribute.
