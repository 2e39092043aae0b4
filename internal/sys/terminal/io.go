package terminal

import (
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// inputBuffer is below the longest line that any system's terminal keeps whole.
const inputBuffer = 1000

// firstReadable waits for one of files to be readable, for ever if timeout is nil. It uses select,
// since the terminal is shared and must stay blocking, and macOS cannot poll one.
func firstReadable(timeout *unix.Timeval, files ...*os.File) *os.File {
	fds := make([]int, len(files))
	var wanted unix.FdSet
	for i, f := range files {
		_ = control(f, func(fd int) error { fds[i] = fd; return nil })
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
	// maxDrain is more than a PTY holds, so only a daemon that keeps on printing is cut short.
	maxDrain = 256 << 10
)

// Pump hands sink all that comes from a PTY's master or a pipe, in a buffer that it uses again.
// Stopping it first passes on what is there to read.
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

// drain reads until from is empty, not until it is closed: a daemon may hold it for good.
func drain(from *os.File, buf []byte, sink func([]byte)) {
	_ = control(from, func(fd int) error {
		for left := maxDrain; left > 0; {
			n, err := unix.Read(fd, buf)
			if n <= 0 {
				return err
			}
			sink(buf[:n])
			left -= n
		}
		return nil
	})
}

func writeWithoutBlocking(master *os.File, keys string) {
	_ = control(master, func(fd int) error {
		_, err := unix.Write(fd, []byte(keys))
		return err
	})
}
