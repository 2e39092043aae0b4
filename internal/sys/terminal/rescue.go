package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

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
