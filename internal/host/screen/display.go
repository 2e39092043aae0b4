package screen

import (
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// These bound an emulator's memory. A larger window is read as if it had this size.
const maxCols, maxRows, maxPiece = 500, 200, 2048

// frame is the screen at one moment.
type frame struct {
	// text is what is visible, and scrolled is what has scrolled off the top since the last frame.
	text, scrolled string
	// wiped is set when all that came before was erased, as before a repaint.
	wiped     bool
	alternate bool
}

// display is a terminal emulator that passes each frame to onFrame.
type display struct {
	*vt.Emulator
	onFrame        func(frame)
	bracketedPaste bool

	previous byte
	inString bool
}

func newDisplay(cols, rows int, onFrame func(frame)) *display {
	d := &display{onFrame: onFrame}
	d.build(cols, rows)
	return d
}

func clampSize(cols, rows int) (int, int) {
	if cols < 1 || rows < 1 {
		return 80, 24
	}
	return min(cols, maxCols), min(rows, maxRows)
}

func (d *display) build(cols, rows int) {
	emulator := vt.NewEmulator(clampSize(cols, rows))
	go func() { _, _ = io.Copy(io.Discard, emulator) }() // The emulator blocks if nobody reads its replies.
	emulator.SetScrollbackSize(maxPiece)
	emulator.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { d.bracketedPaste = d.bracketedPaste || mode == ansi.ModeBracketedPaste },
		DisableMode: func(mode ansi.Mode) { d.bracketedPaste = d.bracketedPaste && mode != ansi.ModeBracketedPaste },
	})
	emulator.RegisterCsiHandler('J', d.erase)
	d.Emulator = emulator
}

// erase handles the wiping of the screen, which the emulator would treat as scrolling.
func (d *display) erase(params ansi.Params) (handled bool) {
	mode, _, _ := params.Param(0, 0)
	if at := d.CursorPosition(); mode == 1 || mode == 0 && at.X+at.Y > 0 {
		return false
	}
	d.emitFrame(false)
	for y := range d.Height() {
		for x := 0; x < d.Width() && mode != 3; x++ { // 3 erases only the history.
			d.SetCell(x, y, nil)
		}
	}
	d.emitFrame(true)
	return true
}

// render draws output in pieces so small that every line is visible in some frame.
func (d *display) render(output []byte) {
	output = d.asciiStrings(output)
	for len(output) > 0 {
		end := 0
		for lines := 0; end < min(len(output), maxPiece) && lines <= d.Height()/2; end++ {
			if output[end] == '\n' {
				lines++
			}
		}
		d.recovering(func() {
			_, _ = d.Write(output[:end])
			d.emitFrame(false)
		})
		output = output[end:]
	}
}

// resize keeps the cursor's line, as a terminal does. The emulator would cut the bottom off.
func (d *display) resize(cols, rows int) {
	cols, rows = clampSize(cols, rows)
	d.recovering(func() {
		if excess := d.CursorPosition().Y + 1 - rows; excess > 0 {
			_, _ = d.WriteString(ansi.ScrollUp(excess) + ansi.CursorUp(excess))
			d.emitFrame(false)
		}
		d.Resize(cols, rows)
	})
}

// recovering replaces the emulator if it panics, as it does on a scroll region that a resize has left too tall.
func (d *display) recovering(use func()) {
	defer func() {
		if recover() != nil {
			d.close()
			d.build(d.Width(), d.Height())
		}
	}()
	use()
}

func (d *display) emitFrame(wiped bool) {
	var scrolled []string
	for _, line := range d.Scrollback().Lines() {
		scrolled = append(scrolled, line.String())
	}
	d.ClearScrollback()
	d.onFrame(frame{d.unwrap(d.rows()), d.unwrap(scrolled), wiped, d.IsAltScreen()})
}

func (d *display) rows() []string { return strings.Split(d.String(), "\n") }

// prompt returns the cursor's line, or the whole screen if the program draws its own cursor.
func (d *display) prompt() string {
	rows := d.rows()
	if y := d.CursorPosition().Y; !d.CursorHidden() && y < len(rows) {
		rows = rows[y : y+1]
	}
	return d.unwrap(rows)
}

// unwrap trims rows, and joins those that the window's edge has split in the middle of a word.
func (d *display) unwrap(rows []string) string {
	var text strings.Builder
	for _, row := range rows {
		row = strings.TrimRight(strings.ReplaceAll(row, "\u00a0", " "), " \r")
		text.WriteString(row)
		if last, _ := utf8.DecodeLastRuneInString(row); !unicode.In(last, unicode.Letter, unicode.Digit) || ansi.StringWidth(row) < d.Width() {
			text.WriteByte('\n')
		}
	}
	return strings.TrimRight(text.String(), "\n")
}

// asciiStrings drops non-ASCII bytes from titles and other strings, which the emulator would end at 0x9c.
func (d *display) asciiStrings(output []byte) []byte {
	kept := make([]byte, 0, len(output))
	for _, b := range output {
		switch {
		case d.previous == ansi.ESC:
			d.inString = b == ']'
		case b == ansi.BEL:
			d.inString = false
		}
		d.previous = b
		if !d.inString || b < utf8.RuneSelf {
			kept = append(kept, b)
		}
	}
	return kept
}

// close ends the goroutine that discards the replies. The emulator's own Close races with its Read.
func (d *display) close() {
	if pipe, ok := d.InputPipe().(io.Closer); ok {
		_ = pipe.Close()
	}
}
