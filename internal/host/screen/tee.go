package screen

import (
	"os"

	"golang.org/x/sys/unix"

	"reanchor/internal/host"
	"reanchor/internal/sys/terminal"
)

// tee lets a lookout read the output of a command that has no terminal, on its way to ours.
type Tee struct {
	tap            *Tap
	reader, Writer *os.File // the pipe's ends
	sink           func([]byte)
	stop           func()
}

// StartTee gives nil if there is nothing to read, or a pipe would take a terminal from the command.
func StartTee(p host.Plan) *Tee {
	if p.Screen.Fallback || !p.Screen.Profile.ReadsScreen() || terminal.Is(os.Stdout) {
		return nil
	}
	// Go exits on a broken pipe at descriptor 1, but not at a copy of it.
	stdout, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	out := os.NewFile(uintptr(stdout), "stdout")
	from, to, err := os.Pipe()
	if err != nil {
		return nil
	}
	t := &Tee{tap: Watch(p, nil, terminal.SizeOf()), reader: from, Writer: to}
	t.sink = func(output []byte) {
		t.tap.Output(output)
		if _, err := out.Write(output); err != nil {
			go from.Close() // The command learns that its reader is gone.
		}
	}
	t.stop = terminal.Pump(from, t.sink)
	return t
}

// Flush passes on all that a process has printed.
func (t *Tee) Flush() {
	if t != nil {
		t.stop()
		t.tap.Flush()
		t.stop = terminal.Pump(t.reader, t.sink)
	}
}
