package terminal

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Repaint restores the size redrawDelay after the program begins to draw, because programs wait for a size
	// to settle. If it draws nothing, the size is restored after redrawTimeout.
	redrawDelay   = 200 * time.Millisecond
	redrawTimeout = time.Second
)

// Detached is a PTY that outlives the terminals that show it. It tracks the modes that a new terminal needs,
// and answers the program's queries while none is attached.
type Detached struct {
	// Master is for reading output and writing keys. TTY is the side that the program gets.
	Master, TTY *os.File
	// Tap is told of each size. It may be set before the first use.
	Tap Tap

	mu          sync.Mutex
	modes       modes
	size        Size
	row, col    int         // where the program last put the cursor, from 0
	restoreSize *time.Timer // restores the real size after a Repaint
	drawing     bool
}

// OpenDetached opens a PTY. If settings is nil, it has the system's defaults.
func OpenDetached(settings *unix.Termios, size Size) (*Detached, error) {
	master, tty, err := OpenPTY()
	if err != nil {
		return nil, err
	}
	if settings != nil {
		apply(tty, setTermios, *settings)
	}
	d := &Detached{Master: master, TTY: tty, Tap: noTap{}}
	d.Resize(size)
	return d, nil
}

// Observe tracks the program's output. It answers queries unless watched is set, when a terminal will.
func (d *Detached) Observe(output []byte, watched bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.modes.scan(output, func(body []byte, final byte) {
		if reply := d.reply(body, final); reply != "" && !watched {
			d.Type(reply)
		}
	})
	if d.restoreSize != nil && !d.drawing {
		d.drawing = true
		d.restoreSize.Reset(redrawDelay)
	}
}

// reply returns the answer of a plain terminal, light on dark, to a sequence.
func (d *Detached) reply(body []byte, final byte) string {
	if final == 'H' || final == 'f' {
		row, rest := parameter(body)
		col, _ := parameter(rest)
		d.row, d.col = max(row-1, 0), max(col-1, 0)
		return ""
	}
	switch string(body) + string(rune(final)) {
	case "6n":
		return fmt.Sprintf("\x1b[%d;%dR", min(d.row+1, int(d.size.Row)), min(d.col+1, int(d.size.Col)))
	case "5n":
		return "\x1b[0n"
	case "c", "0c":
		return "\x1b[?62;22c"
	case ">c", ">0c":
		return "\x1b[>1;10;0c"
	case "18t":
		return fmt.Sprintf("\x1b[8;%d;%dt", d.size.Row, d.size.Col)
	case "10;?\a":
		return "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"
	case "11;?\a":
		return "\x1b]11;rgb:0000/0000/0000\x1b\\"
	}
	return ""
}

// Type sends keys to the program without blocking. What does not fit in the PTY is dropped.
func (d *Detached) Type(keys string) { writeWithoutBlocking(d.Master, keys) }

// InitialOutput returns what prepares a newly attached terminal. A program that only prints lines will not
// redraw them, so the caller may pass its latest ones.
func (d *Detached) InitialOutput(lines []byte) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.modes.alternate != 0 {
		lines = nil
	}
	// Line feeds move the terminal's content into its scrollback. Erasing alone would lose it.
	blank := strings.Repeat("\n", int(d.size.Row)) + "\x1b[H\x1b[J"
	return []byte(blank + d.modes.redo() + strings.ReplaceAll(string(lines), "\n", "\r\n") + d.modes.partialSequence())
}

// Reset forgets the modes of a program that has ended.
func (d *Detached) Reset() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.modes, d.row, d.col = modes{}, 0, 0
}

// Resize sets the size, and reports whether it changed.
func (d *Detached) Resize(size Size) (changed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if size.Row == 0 || size.Col == 0 {
		size = Size{Col: defaultCols, Row: defaultRows}
	}
	changed = size.Row != d.size.Row || size.Col != d.size.Col
	d.size = size
	if changed || d.restoreSize == nil {
		d.setSize(size)
	}
	return changed
}

// Repaint makes the program redraw by narrowing its window for a moment. An unchanged size sends no signal, and
// most programs ignore the signal alone.
func (d *Detached) Repaint() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.restoreSize != nil {
		return
	}
	narrow := d.size
	narrow.Col--
	d.setSize(narrow)
	d.drawing = false
	d.restoreSize = time.AfterFunc(redrawTimeout, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.restoreSize = nil
		d.setSize(d.size)
	})
}

func (d *Detached) setSize(size Size) {
	d.Tap.Resized(size)
	setSize(d.Master, size)
}
