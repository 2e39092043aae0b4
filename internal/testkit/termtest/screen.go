package termtest

import (
	"io"

	"github.com/charmbracelet/x/vt"
)

// screen renders output, and answers the queries in it.
type screen struct {
	*vt.Emulator
	previous byte
	inTitle  bool
}

// newScreen returns a screen that writes its answers to queries to replies.
func newScreen(cols, rows int, replies io.Writer) *screen {
	s := &screen{Emulator: vt.NewEmulator(cols, rows)}
	s.SetScrollbackSize(1)
	go func() {
		_, _ = io.Copy(replies, s.Emulator)
		_, _ = io.Copy(io.Discard, s.Emulator) // the emulator blocks on an answer that nobody reads
	}()
	return s
}

func (s *screen) render(output []byte) {
	// The emulator panics on a scroll region taller than the screen, which a resize can leave.
	defer func() { _ = recover() }()
	_, _ = s.Write(s.asciiTitles(output))
}

// asciiTitles drops non-ASCII bytes from OSC strings, where the emulator takes 0x9c for their end.
func (s *screen) asciiTitles(output []byte) []byte {
	kept := make([]byte, 0, len(output))
	for _, b := range output {
		switch {
		case s.previous == '\x1b':
			s.inTitle = b == ']'
		case b == '\a':
			s.inTitle = false
		}
		s.previous = b
		if !s.inTitle || b < 0x80 {
			kept = append(kept, b)
		}
	}
	return kept
}

// close ends the goroutine that forwards answers. The emulator's own Close races with its Read.
func (s *screen) close() {
	if pipe, ok := s.InputPipe().(io.Closer); ok {
		_ = pipe.Close()
	}
}
