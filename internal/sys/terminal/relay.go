package terminal

import (
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Relay joins a new PTY to an input and an output, each of which may be the person's terminal.
// Its methods are for one goroutine.
type Relay struct {
	// TTY is the side of the PTY that the program gets.
	TTY *os.File
	// Tap may be set before Start.
	Tap Tap

	master, in, out *os.File
	settings        *unix.Termios // the input's own; nil when it is no terminal
	toScreen        bool
	hungUp          chan struct{}
	hangUp          func()
	publish         func(Rescue)

	// stopInput and stopOutput are nil while that direction is at rest.
	stopInput, stopOutput func()
	unsent                []byte

	mu    sync.Mutex // guards what follows, and orders the calls of publish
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

// RelayOver is NewRelay with two joined files in place of a new PTY, for a program that has its own
// elsewhere. The master must take deadlines.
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

// Start takes the terminal for the first time. Call it before the program starts.
func (r *Relay) Start() {
	if r.settings != nil && !InBackground(r.in) {
		r.makeRaw()
		r.passTypeAhead()
	}
	r.Resume()
}

// Resume relays again, and may be called at any time. While another job has the terminal, it
// relays only the output and reports false.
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
		r.stopOutput = r.startOutput()
	}
	return foreground
}

// WantsKeys reports whether the program has set its terminal to read single keys.
func (r *Relay) WantsKeys() bool {
	settings, err := Settings(r.TTY)
	return err == nil && settings.Lflag&unix.ICANON == 0
}

// Pause passes on all that the program has printed, then gives the terminal back as it was.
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

// Reset passes on all that a program printed before it ended, and undoes the modes that it left on.
func (r *Relay) Reset() {
	if r.stopOutput != nil {
		r.stopOutput()
		r.write([]byte(r.modes.undo()))
		defer func() { r.stopOutput = r.startOutput() }()
	}
	r.modes = modes{}
	if r.stopOutput != nil {
		r.publishRescue()
	}
}

// Type gives the program keys. It never waits: what a full PTY does not take is dropped.
func (r *Relay) Type(keys string) { writeWithoutBlocking(r.master, keys) }

// Close gives the terminal back and closes the PTY.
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

// track notes the modes that output sets.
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

func (r *Relay) startOutput() (stop func()) { return Pump(r.master, r.Show) }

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

// Tap is told of all that passes a PTY, in buffers that are used again.
type Tap interface {
	// Output must not wait.
	Output(output []byte)
	// Input comes before the program gets the keys.
	Input(keys []byte)
	Resized(size Size)
}

type noTap struct{}

func (noTap) Output([]byte) {}

func (noTap) Input([]byte) {}

func (noTap) Resized(Size) {}

// Keyboard takes keys for the program. It waits until they are all in, or the relay is paused.
func (r *Relay) Keyboard() io.Writer { return r.master }

// Rescue is what another process needs to restore the terminal should the relay's be killed.
// The zero value has nothing to restore.
type Rescue struct {
	Undo     string
	Settings *unix.Termios
}

// Apply restores the terminal f.
func (r Rescue) Apply(f *os.File) {
	// A shell that was quicker has put its own settings in place, and those must stay.
	if now, err := Settings(f); err == nil && r.Settings != nil && now == raw(*r.Settings) {
		apply(f, setTermios, *r.Settings)
	}
	if r.Undo != "" {
		_, _ = f.WriteString(r.Undo) // a terminal that is gone needs no rescue
	}
}
