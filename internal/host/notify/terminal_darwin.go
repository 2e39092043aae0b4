package notify

import "golang.org/x/sys/unix"

const getSettings = unix.TIOCGETA
