package color

import (
	"os"

	"golang.org/x/term"
)

// A Style is the parameter of an SGR escape sequence.
type Style string

const (
	None    Style = ""
	Strong  Style = "1"
	Faint   Style = "2"
	Bad     Style = "31"
	Good    Style = "32"
	Pending Style = "33"
)

// A Painter colours text if it is true.
type Painter bool

// For returns the Painter for output to f.
func For(f *os.File) Painter { return Painter(Capable(f) && os.Getenv("NO_COLOR") == "") }

// Capable reports whether f is a terminal that accepts escape sequences.
func Capable(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func (p Painter) Paint(style Style, text string) string {
	if !p || style == None {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
