package link

import (
	"os"

	"golang.org/x/sys/unix"
)

func peerCredentials(socket int) (pid int, sameUser bool) {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, false
	}
	return int(peer.Pid), int(peer.Uid) == os.Geteuid()
}
