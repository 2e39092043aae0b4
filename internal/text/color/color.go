package color

import (
	"os"

	"golang.org/x/term"
)

// Style is the parameter of an SGR sequence.
type Style string

// The styles, by what they mean.
const (
	None    Style = ""
	Strong  Style = "1"
	Faint   Style = "2"
	Bad     Style = "31"
	Good    Style = "32"
	Pending Style = "33"
)

// Painter is true where colour is wanted.
type Painter bool

// For gives the brush for what is written to f.
func For(f *os.File) Painter { return Painter(Capable(f) && os.Getenv("NO_COLOR") == "") }

// Capable says whether f is a terminal that takes escape sequences.
func Capable(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// Paint gives text in a style, or as it is.
func (b Painter) Paint(style Style, text string) string {
	if !b || style == None {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
