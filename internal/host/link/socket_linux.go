package link

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func peerCredentials(socket int) (pid int, sameUser bool) {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, false
	}
	return int(peer.Pid), int(peer.Uid) == os.Geteuid()
}

// executableOf returns the path that a process was started from, and one that still has its content.
func executableOf(pid int) (path, content string) {
	content = fmt.Sprintf("/proc/%d/exe", pid)
	path, _ = os.Readlink(content)
	return path, content
}

func hangUpWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGHUP} }
