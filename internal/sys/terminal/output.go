package terminal

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	outputBuffer = 32 << 10
	// maxDrain is more than a PTY holds, so only a daemon that keeps on printing is cut short.
	maxDrain = 256 << 10
)

func (r *Relay) startOutput() (stop func()) { return Pump(r.master, r.Show) }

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

// Show puts output on the terminal as if the program had printed it.
func (r *Relay) Show(output []byte) {
	r.Tap.Output(output)
	r.track(output)
	r.write(output)
}

// write drops what it cannot deliver, so that the program is never stuck while it ends.
func (r *Relay) write(output []byte) {
	if len(output) == 0 {
		return
	}
	if _, err := r.out.Write(output); err != nil {
		r.hangUp()
	}
}
