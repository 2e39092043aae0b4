package link

import (
	"os"

	"golang.org/x/sys/unix"
)

func peerCredentials(socket int) (pid int, sameUser bool) {
	pid, _ = unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	peer, err := unix.GetsockoptXucred(socket, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	return pid, err == nil && int(peer.Uid) == os.Geteuid()
}
