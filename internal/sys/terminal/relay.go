package terminal

import (
	"os"
	"sync"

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

func writeWithoutBlocking(master *os.File, keys string) {
	_ = control(master, func(fd int) error {
		_, err := unix.Write(fd, []byte(keys))
		return err
	})
}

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
