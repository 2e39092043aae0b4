package attach

import (
	"os"

	"reanchor/internal/host"
	"reanchor/internal/sys/terminal"
)

// tee lets a lookout read the output of a command that has no terminal, on its way to ours.
type tee struct {
	tap            *tap
	reader, Writer *os.File // the pipe's ends
	sink           func([]byte)
	stop           func()
}

// startTee gives nil if there is nothing to read, or a pipe would take a terminal from the command.
func startTee(p host.Plan) *tee {
	if p.Screen.Fallback || !p.Screen.Profile.ReadsScreen() || terminal.Is(os.Stdout) {
		return nil
	}
	var lent inheritedFDs
	out := inherited(lent.lend(1)) // A broken pipe on the descriptor 1 itself would end us.
	from, to, err := os.Pipe()
	if out == nil || err != nil {
		return nil
	}
	t := &tee{tap: startLookout(p, nil, terminal.SizeOf()), reader: from, Writer: to}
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
func (t *tee) Flush() {
	if t != nil {
		t.stop()
		t.tap.Flush()
		t.stop = terminal.Pump(t.reader, t.sink)
	}
}
