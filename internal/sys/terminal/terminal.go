package terminal

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Is reports whether f is a terminal.
func Is(f *os.File) bool {
	_, err := Settings(f)
	return err == nil
}

// Settings fails unless f is an open terminal.
func Settings(f *os.File) (unix.Termios, error) {
	settings, err := &unix.Termios{}, os.ErrClosed
	control(f, func(fd int) { settings, err = unix.IoctlGetTermios(fd, getTermios) })
	return *settings, err
}

// InBackground reports whether f is our controlling terminal and another job has it.
func InBackground(f *os.File) (background bool) {
	control(f, func(fd int) {
		group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		background = err == nil && group != 0 && group != unix.Getpgrp()
	})
	return background
}

// WriteWouldStop reports whether writing to the terminal fd would stop this job, as it does in the
// background under `stty tostop`.
func WriteWouldStop(fd int) bool {
	settings, err := unix.IoctlGetTermios(fd, getTermios)
	foreground, _ := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err == nil && settings.Lflag&unix.TOSTOP != 0 && foreground != unix.Getpgrp()
}

// TakeForeground makes our process group the foreground job of f, if that is a terminal. SIGTTOU must be ignored.
func TakeForeground(f *os.File) {
	control(f, func(fd int) { _ = unix.IoctlSetPointerInt(fd, unix.TIOCSPGRP, unix.Getpgrp()) })
}

// SaveSettings returns a function that restores f's current settings. It does nothing unless f is a terminal
// and this job is in the foreground both times.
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

// apply changes f's settings. The error is ignored because it means that the terminal is gone.
func apply(f *os.File, request uint, settings unix.Termios) {
	control(f, func(fd int) { _ = unix.IoctlSetTermios(fd, request, &settings) })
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

// control calls do with f's descriptor, unless f is nil or closed. Unlike Fd, it never makes f blocking.
func control(f *os.File, do func(fd int)) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { do(int(fd)) })
	}
}

// This is the size of a PTY that has no window.
const defaultCols, defaultRows = 80, 24

type Size = unix.Winsize

// SizeOf returns the size of the last of files that is a terminal.
func SizeOf(files ...*os.File) Size {
	size := Size{Col: defaultCols, Row: defaultRows}
	for _, f := range files {
		control(f, func(fd int) {
			if got, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ); err == nil {
				size = *got
			}
		})
	}
	return size
}

func setSize(f *os.File, size Size) {
	control(f, func(fd int) { _ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &size) })
}

// OpenPTY opens a PTY whose master supports deadlines, and is interrupted by Close.
func OpenPTY() (master, tty *os.File, err error) {
	blocking, tty, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a PTY: %w", err)
	}
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("cannot set up a PTY: %w", err), tty.Close())
	}
	return os.NewFile(uintptr(fd), blocking.Name()), tty, nil
}

// firstReadable waits for one of files to be readable, for ever if timeout is nil. It uses select,
// since the terminal is shared and must stay blocking, and macOS cannot poll one.
func firstReadable(timeout *unix.Timeval, files ...*os.File) *os.File {
	fds := make([]int, len(files))
	var wanted unix.FdSet
	for i, f := range files {
		control(f, func(fd int) { fds[i] = fd })
		wanted.Set(fds[i])
	}
	for {
		ready := wanted
		_, err := unix.Select(slices.Max(fds)+1, &ready, nil, nil, timeout)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if i := slices.IndexFunc(fds, ready.IsSet); err == nil && i >= 0 {
			return files[i]
		}
		return nil
	}
}

const (
	outputBuffer = 32 << 10
	// maxDrain is more than a PTY holds, so only a daemon that keeps printing is cut short.
	maxDrain = 256 << 10
)

// Pump passes everything read from a PTY's master or a pipe to sink, which must not keep the buffer. stop first
// passes on what is ready to be read.
func Pump(from *os.File, sink func([]byte)) (stop func()) {
	buf := make([]byte, outputBuffer)
	done := make(chan struct{})
	_ = from.SetReadDeadline(time.Time{})
	go func() {
		defer close(done)
		for {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			sink(buf[:n])
		}
	}()
	return func() {
		_ = from.SetReadDeadline(time.Now())
		<-done
		drain(from, buf, sink)
	}
}

// drain reads until from is empty, not until it is closed, because a daemon may keep it open.
func drain(from *os.File, buf []byte, sink func([]byte)) {
	control(from, func(fd int) {
		for left := maxDrain; left > 0; {
			n, _ := unix.Read(fd, buf)
			if n <= 0 {
				return
			}
			sink(buf[:n])
			left -= n
		}
	})
}

func writeWithoutBlocking(master *os.File, keys string) {
	control(master, func(fd int) { _, _ = unix.Write(fd, []byte(keys)) })
}

// Rescue is what another process needs to restore the terminal if the relay's process is killed. The zero value
// restores nothing.
type Rescue struct {
	Undo     string
	Settings *unix.Termios
}

func (r Rescue) Apply(f *os.File) {
	// If the shell has already applied its own settings, those must stay.
	if now, err := Settings(f); err == nil && r.Settings != nil && now == raw(*r.Settings) {
		apply(f, setTermios, *r.Settings)
	}
	if r.Undo != "" {
		_, _ = f.WriteString(r.Undo) // fails only if the terminal is gone
	}
}
