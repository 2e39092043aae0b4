package terminal

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// redrawDelay is how long a program keeps the wrong size once it has begun to draw in it. Programs
	// let a size settle before they lay out their history again.
	redrawDelay = 200 * time.Millisecond
	// redrawTimeout is how long it keeps that size if it draws nothing.
	redrawTimeout = time.Second
)

// Detached is a PTY that outlives the terminals that show it. It knows what a new one must be told, and
// stands in for one while there is none.
type Detached struct {
	// Master is for reading output and writing keys. TTY is the side that the program gets.
	Master, TTY *os.File
	// Tap, which may be set before the first use, is told of each size.
	Tap Tap

	mu          sync.Mutex
	modes       modes
	size        Size
	row, col    int         // where the program last put the cursor, from 0
	restoreSize *time.Timer // gives the true size back after a Repaint
	drawing     bool
}

// OpenDetached opens a PTY. Without settings it has the system's.
func OpenDetached(settings *unix.Termios, size Size) (*Detached, error) {
	master, tty, err := OpenPTY()
	if err != nil {
		return nil, err
	}
	if settings != nil {
		apply(tty, setTermios, *settings)
	}
	k := &Detached{Master: master, TTY: tty, Tap: noTap{}}
	k.Resize(size)
	return k, nil
}

// Observe reads the program's next output, and answers its queries unless a terminal will.
func (k *Detached) Observe(output []byte, watched bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.modes.scan(output, func(body []byte, final byte) {
		if reply := k.reply(body, final); reply != "" && !watched {
			k.Type(reply)
		}
	})
	if k.restoreSize != nil && !k.drawing {
		k.drawing = true
		k.restoreSize.Reset(redrawDelay)
	}
}

// reply is what a plain terminal, light on dark, says to a sequence.
func (k *Detached) reply(body []byte, final byte) string {
	if final == 'H' || final == 'f' {
		row, rest := parameter(body)
		col, _ := parameter(rest)
		k.row, k.col = max(row-1, 0), max(col-1, 0)
		return ""
	}
	switch string(body) + string(rune(final)) {
	case "6n":
		return fmt.Sprintf("\x1b[%d;%dR", min(k.row+1, int(k.size.Row)), min(k.col+1, int(k.size.Col)))
	case "5n":
		return "\x1b[0n"
	case "c", "0c":
		return "\x1b[?62;22c"
	case ">c", ">0c":
		return "\x1b[>1;10;0c"
	case "18t":
		return fmt.Sprintf("\x1b[8;%d;%dt", k.size.Row, k.size.Col)
	case "10;?\a":
		return "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"
	case "11;?\a":
		return "\x1b]11;rgb:0000/0000/0000\x1b\\"
	}
	return ""
}

// Type gives the program keys. It never waits: what a full PTY does not take is dropped.
func (k *Detached) Type(keys string) { writeWithoutBlocking(k.Master, keys) }

// InitialOutput prepares a new terminal for the output to come. A program that only prints lines will
// not draw them again, so the caller may give its latest ones.
func (k *Detached) InitialOutput(lines []byte) []byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.modes.alternate != 0 {
		lines = nil
	}
	// Line feeds move what the terminal shows into its history, where erasing would lose it.
	blank := string(bytes.Repeat([]byte("\n"), int(k.size.Row))) + "\x1b[H\x1b[J"
	return fmt.Appendf(nil, "%s%s%s%s", blank, k.modes.redo(), bytes.ReplaceAll(lines, []byte("\n"), []byte("\r\n")), k.modes.partialSequence())
}

// Reset forgets a program that has ended.
func (k *Detached) Reset() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.modes, k.row, k.col = modes{}, 0, 0
}

// Resize sets the size, and says whether it differs from the last.
func (k *Detached) Resize(size Size) (changed bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if size.Row == 0 || size.Col == 0 {
		size = Size{Col: defaultCols, Row: defaultRows}
	}
	changed = size.Row != k.size.Row || size.Col != k.size.Col
	k.size = size
	if changed || k.restoreSize == nil {
		k.setSize(size)
	}
	return changed
}

// Repaint has the program draw its screen again, by narrowing it for a moment. An unchanged size
// sends no signal, and a signal alone makes most programs draw nothing.
func (k *Detached) Repaint() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.restoreSize != nil {
		return
	}
	narrow := k.size
	narrow.Col--
	k.setSize(narrow)
	k.drawing = false
	k.restoreSize = time.AfterFunc(redrawTimeout, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.restoreSize = nil
		k.setSize(k.size)
	})
}

func (k *Detached) setSize(size Size) {
	k.Tap.Resized(size)
	setSize(k.Master, size)
}
