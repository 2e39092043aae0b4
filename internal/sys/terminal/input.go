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

// startInput relays the input. Once stopped it reads nothing more, so the shell misses no key.
func (r *Relay) startInput() (stop func()) {
	stopped, stopper, err := os.Pipe()
	if err != nil {
		r.hangUp()
		return func() {}
	}
	done := make(chan struct{})
	_ = r.master.SetWriteDeadline(time.Time{})
	go func() {
		defer close(done)
		r.relayInput(stopped)
	}()
	return func() {
		_ = stopper.Close()
		_ = r.master.SetWriteDeadline(time.Now())
		<-done
		_ = stopped.Close()
	}
}

func (r *Relay) relayInput(stopped *os.File) {
	buf := make([]byte, inputBuffer)
	for r.writeUnsent() && firstReadable(nil, stopped, r.in) == r.in {
		n, err := r.in.Read(buf)
		r.Tap.Input(buf[:n])
		switch {
		case r.settings == nil:
			r.unsent = r.withEOFKey(buf[:n])
		case err == nil:
			r.unsent = buf[:n]
		case !Is(r.in):
			r.hangUp()
		}
		if err != nil {
			r.writeUnsent()
			return
		}
	}
}

// writeUnsent writes the unsent input to the PTY, and keeps what a pause cuts off.
func (r *Relay) writeUnsent() (ok bool) {
	if len(r.unsent) == 0 {
		return true
	}
	n, err := r.master.Write(r.unsent)
	r.unsent = r.unsent[n:]
	return err == nil
}

// withEOFKey adds the end-of-file key where piped input needs it. After nothing it ends the input;
// after part of a line it hands that part over, which keeps a long line from being cut.
func (r *Relay) withEOFKey(piece []byte) []byte {
	settings, err := Settings(r.TTY)
	if err == nil && (len(piece) == 0 || settings.Lflag&unix.ICANON != 0 && piece[len(piece)-1] != '\n') {
		return append(slices.Clip(piece), settings.Cc[unix.VEOF])
	}
	return piece
}

// passTypeAhead moves what was typed early into the PTY without echoing it a second time.
func (r *Relay) passTypeAhead() {
	if firstReadable(&unix.Timeval{}, r.in) == nil {
		return
	}
	buf := make([]byte, inputBuffer)
	n, _ := r.in.Read(buf) // relayInput meets the same error
	r.Tap.Input(buf[:n])
	apply(r.TTY, setTermios, withoutEcho(*r.settings))
	r.unsent = buf[:n]
	r.writeUnsent()
	firstReadable(&unix.Timeval{}, r.TTY) // asking makes the kernel take the input in
	apply(r.TTY, setTermios, *r.settings)
}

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
