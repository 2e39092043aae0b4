package terminal

import (
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// inputBuffer is smaller than the longest line that any system's terminal accepts.
const inputBuffer = 1000

// Tap observes everything that passes through a PTY. It must not keep the buffers.
type Tap interface {
	Output(output []byte) // must not block
	Input(keys []byte)    // is called before the program gets the keys
	Resized(size Size)
}

type noTap struct{}

func (noTap) Output([]byte) {}
func (noTap) Input([]byte)  {}
func (noTap) Resized(Size)  {}

// Relay connects a new PTY to an input and an output, each of which may be the person's terminal. Its methods
// must be called from one goroutine.
type Relay struct {
	// TTY is the side of the PTY that the program gets.
	TTY *os.File
	// Tap may be set before Start.
	Tap Tap

	master, in, out *os.File
	settings        *unix.Termios // the input's original settings; nil if it is not a terminal
	toScreen        bool
	hungUp          chan struct{}
	hangUp          func()
	publish         func(Rescue)

	// stopInput and stopOutput are nil while that direction is paused.
	stopInput, stopOutput func()
	unsent                []byte

	mu    sync.Mutex // guards the fields below, and orders the calls of publish
	modes modes
	isRaw bool
}

// NewRelay opens a PTY with the settings and the size of the terminal. The relay calls publish
// before each change to the terminal, with what would undo it.
func NewRelay(in, out *os.File, publish func(Rescue)) (*Relay, error) {
	master, tty, err := OpenPTY()
	if err != nil {
		return nil, err
	}
	return RelayOver(master, tty, in, out, publish), nil
}

// RelayOver is like NewRelay, but uses two connected files in place of a new PTY, for a program whose PTY is in
// another process. The master must support deadlines.
func RelayOver(master, tty, in, out *os.File, publish func(Rescue)) *Relay {
	r := &Relay{TTY: tty, Tap: noTap{}, master: master, in: in, out: out, toScreen: Is(out), publish: publish, hungUp: make(chan struct{}, 1)}
	r.hangUp = sync.OnceFunc(func() { r.hungUp <- struct{}{} })
	if settings, err := Settings(in); err == nil {
		r.settings = &settings
		apply(tty, setTermios, settings)
	} else if settings, err := Settings(tty); err == nil {
		apply(tty, setTermios, withoutEcho(settings)) // piped input does not belong in the output
	}
	r.Resize()
	return r
}

// HungUp delivers one value when the terminal, or the reader of the output, has gone.
func (r *Relay) HungUp() <-chan struct{} { return r.hungUp }

// Resize gives the PTY the terminal's size.
func (r *Relay) Resize() {
	size := SizeOf(r.in, r.out)
	r.Tap.Resized(size)
	setSize(r.master, size)
}

// Start begins relaying. Call it before the program starts.
func (r *Relay) Start() {
	if r.settings != nil && !InBackground(r.in) {
		r.makeRaw()
		r.passTypeAhead()
	}
	r.Resume()
}

// Resume continues relaying, and may be called at any time. While another job has the terminal, it relays only
// the output and returns false.
func (r *Relay) Resume() (foreground bool) {
	foreground = !InBackground(r.in)
	if foreground {
		if r.settings != nil {
			r.makeRaw()
		}
		r.Resize()
		if r.stopInput == nil {
			r.stopInput = r.startInput()
		}
	}
	if r.stopOutput == nil {
		r.write([]byte(r.modes.redo()))
		r.stopOutput = Pump(r.master, r.Show)
	}
	return foreground
}

// WantsKeys reports whether the program has set its terminal to read single keys.
func (r *Relay) WantsKeys() bool {
	settings, err := Settings(r.TTY)
	return err == nil && settings.Lflag&unix.ICANON == 0
}

// Pause flushes the program's output, and then restores the terminal.
func (r *Relay) Pause() {
	if r.stopInput != nil {
		r.stopInput()
		r.stopInput = nil
	}
	if r.stopOutput == nil {
		return
	}
	r.stopOutput()
	r.stopOutput = nil
	r.write([]byte(r.modes.undo()))
	if r.isRaw && !InBackground(r.in) {
		request := uint(setTermios)
		if r.modes.flipped != 0 || r.modes.mainKeyboard != (keyboard{}) {
			request = setTermiosFlushed // mouse and key reports would land in the shell
		}
		apply(r.in, request, *r.settings)
	}
	r.isRaw = false
	r.publish(Rescue{})
}

// Reset flushes the output of a program that has ended, and undoes the modes that it left on.
func (r *Relay) Reset() {
	if r.stopOutput == nil {
		r.modes = modes{}
		return
	}
	r.stopOutput()
	r.write([]byte(r.modes.undo()))
	r.modes = modes{}
	r.publishRescue()
	r.stopOutput = Pump(r.master, r.Show)
}

// Type sends keys to the program without blocking. What does not fit in the PTY is dropped.
func (r *Relay) Type(keys string) { writeWithoutBlocking(r.master, keys) }

// Close restores the terminal and closes the PTY.
func (r *Relay) Close() {
	r.Pause()
	_ = r.master.Close()
	_ = r.TTY.Close()
}

func (r *Relay) makeRaw() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isRaw = true
	r.publishRescue()
	apply(r.in, setTermios, raw(*r.settings))
}

func (r *Relay) track(output []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.toScreen {
		before := r.modes.persistentModes
		r.modes.track(output)
		if r.modes.persistentModes != before {
			r.publishRescue()
		}
	}
}

func (r *Relay) publishRescue() {
	var rescue Rescue
	if r.toScreen {
		rescue.Undo = r.modes.undoAnyFrame()
	}
	if r.isRaw {
		rescue.Settings = r.settings
	}
	r.publish(rescue)
}

// startInput relays the input. After stop it reads nothing more, so the shell loses no key.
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

// writeUnsent writes the pending input to the PTY, and keeps the rest if a pause interrupts it.
func (r *Relay) writeUnsent() (ok bool) {
	if len(r.unsent) == 0 {
		return true
	}
	n, err := r.master.Write(r.unsent)
	r.unsent = r.unsent[n:]
	return err == nil
}

// withEOFKey adds the end-of-file key where piped input needs it. Alone, the key ends the input. After part of
// a line it flushes that part, which keeps a long line from being truncated.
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
	n, _ := r.in.Read(buf) // relayInput will get the same error
	r.Tap.Input(buf[:n])
	apply(r.TTY, setTermios, withoutEcho(*r.settings))
	r.unsent = buf[:n]
	r.writeUnsent()
	firstReadable(&unix.Timeval{}, r.TTY) // makes the kernel process the input now
	apply(r.TTY, setTermios, *r.settings)
}

// Show puts output on the terminal as if the program had printed it.
func (r *Relay) Show(output []byte) {
	r.Tap.Output(output)
	r.track(output)
	r.write(output)
}

// write drops what it cannot deliver, so that the program never blocks while it exits.
func (r *Relay) write(output []byte) {
	if len(output) == 0 {
		return
	}
	if _, err := r.out.Write(output); err != nil {
		r.hangUp()
	}
}

// Keyboard returns a writer of keys for the program. A write blocks until it is done or the relay is paused.
func (r *Relay) Keyboard() io.Writer { return r.master }
