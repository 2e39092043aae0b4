package terminal

import (
	"errors"
	"fmt"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Is reports whether f is a terminal.
func Is(f *os.File) bool {
	_, err := Settings(f)
	return err == nil
}

// Settings returns the termios of the terminal f.
func Settings(f *os.File) (settings unix.Termios, err error) {
	err = control(f, func(fd int) error {
		got, err := unix.IoctlGetTermios(fd, getTermios)
		if err == nil {
			settings = *got
		}
		return err
	})
	return settings, err
}

// InBackground reports whether f is our controlling terminal and another job has it.
func InBackground(f *os.File) (background bool) {
	_ = control(f, func(fd int) error {
		group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		background = err == nil && group != 0 && group != unix.Getpgrp()
		return nil
	})
	return background
}

// TakeForeground makes our process group the foreground job of f. SIGTTOU must be ignored.
func TakeForeground(f *os.File) error {
	return control(f, func(fd int) error { return unix.IoctlSetPointerInt(fd, unix.TIOCSPGRP, unix.Getpgrp()) })
}

// SaveSettings returns a function that puts f's settings back as they are now.
// It does nothing unless f is a terminal that is ours both now and then.
func SaveSettings(f *os.File) (restore func()) {
	settings, err := Settings(f)
	ours := err == nil && !InBackground(f)
	return func() {
		if ours && !InBackground(f) {
			apply(f, setTermios, settings)
		}
	}
}

// DiscardInput drops what was typed at f and not yet read.
func DiscardInput(f *os.File) {
	if settings, err := Settings(f); err == nil {
		apply(f, setTermiosFlushed, settings)
	}
}

// apply changes f's settings. That fails only on a terminal that is gone, and so needs none.
func apply(f *os.File, request uint, settings unix.Termios) {
	_ = control(f, func(fd int) error { return unix.IoctlSetTermios(fd, request, &settings) })
}

// raw returns settings under which a terminal passes every byte untouched.
func raw(settings unix.Termios) unix.Termios {
	settings.Iflag &^= unix.IGNBRK | unix.BRKINT | unix.PARMRK | unix.ISTRIP | unix.INLCR | unix.IGNCR | unix.ICRNL | unix.IXON
	settings.Oflag &^= unix.OPOST
	settings.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.ISIG | unix.IEXTEN
	settings.Cc[unix.VMIN], settings.Cc[unix.VTIME] = 1, 0
	return settings
}

func withoutEcho(settings unix.Termios) unix.Termios {
	settings.Lflag &^= unix.ECHO | unix.ECHONL
	return settings
}

// control calls do with f's descriptor. Unlike Fd, it never makes f blocking.
func control(f *os.File, do func(fd int) error) error {
	conn, err := f.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = conn.Control(func(fd uintptr) { failure = do(int(fd)) })
	return errors.Join(err, failure)
}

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

// OpenPTY opens a PTY. Deadlines and Close interrupt calls on its master.
func OpenPTY() (master, tty *os.File, err error) {
	blocking, tty, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a PTY: %w", err)
	}
	defer func() { _ = blocking.Close() }()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("cannot set up a PTY: %w", err), tty.Close())
	}
	return os.NewFile(uintptr(fd), blocking.Name()), tty, nil
}
