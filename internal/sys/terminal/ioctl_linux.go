package terminal

import "golang.org/x/sys/unix"

const (
	getTermios        = unix.TCGETS
	setTermios        = unix.TCSETS
	setTermiosFlushed = unix.TCSETSF
)
