package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// The size of a PTY that has no window to take its size from.
const defaultCols, defaultRows = 80, 24

// Size is the size of a window.
type Size = unix.Winsize

// SizeOf gives the size of the last of files that is a terminal.
func SizeOf(files ...*os.File) Size {
	size := Size{Col: defaultCols, Row: defaultRows}
	for _, f := range files {
		_ = control(f, func(fd int) error {
			got, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ)
			if err == nil {
				size = *got
			}
			return nil
		})
	}
	return size
}

func setSize(f *os.File, size Size) {
	_ = control(f, func(fd int) error { return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &size) })
}
