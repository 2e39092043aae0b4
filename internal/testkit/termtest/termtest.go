package termtest

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"reanchor/internal/sys/terminal"
	"reanchor/internal/testkit/fixture"
)

// Terminal is a PTY with an emulator behind it. Its methods fail the test when they cannot go on.
type Terminal struct {
	Timeout time.Duration
	// TTY is the side that programs hold.
	TTY *os.File

	t       testing.TB
	master  *os.File
	cmd     *exec.Cmd
	exited  chan struct{}
	drained chan struct{}

	mu         sync.Mutex
	output     []byte
	searchFrom int
	screen     *screen
	changed    chan struct{}
}

// Start runs cmd on a new terminal.
func Start(t testing.TB, cmd *exec.Cmd, cols, rows int) *Terminal {
	t.Helper()
	term := New(t, cols, rows)
	term.Start(cmd)
	return term
}

// New opens a terminal with nothing on it yet. It is closed when the test ends.
func New(t testing.TB, cols, rows int) *Terminal {
	t.Helper()
	master, tty, err := terminal.OpenPTY()
	fixture.Must(t, err)
	term := &Terminal{
		Timeout: time.Minute, TTY: tty, t: t, master: master,
		exited: make(chan struct{}), drained: make(chan struct{}),
		screen: newScreen(cols, rows, master), changed: make(chan struct{}),
	}
	term.Resize(cols, rows)
	go term.read()
	t.Cleanup(term.close)
	return term
}

// Start runs cmd as the leader of the terminal's session. Streams that are already set are kept.
func (term *Terminal) Start(cmd *exec.Cmd) {
	term.t.Helper()
	cmd.Stdin = cmp.Or[io.Reader](cmd.Stdin, term.TTY)
	cmd.Stdout = cmp.Or[io.Writer](cmd.Stdout, term.TTY)
	cmd.Stderr = cmp.Or[io.Writer](cmd.Stderr, term.TTY)
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
	switch term.TTY {
	case cmd.Stdin:
		cmd.SysProcAttr.Ctty = 0
	case cmd.Stdout:
		cmd.SysProcAttr.Ctty = 1
	default:
		cmd.SysProcAttr.Ctty = 2
	}
	fixture.Must(term.t, cmd.Start())
	term.cmd = cmd
	go func() {
		_ = cmd.Wait() // Terminal.Wait reads the status.
		close(term.exited)
	}()
}

// Send types keys.
func (term *Terminal) Send(keys string) {
	term.t.Helper()
	_, err := term.master.WriteString(keys)
	fixture.Must(term.t, err)
}

func (term *Terminal) Resize(cols, rows int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.screen.Resize(cols, rows)
	fixture.Must(term.t, pty.Setsize(term.TTY, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)}))
}

// HangUp closes the window.
func (term *Terminal) HangUp() {
	_ = term.master.Close() // hanging up twice is harmless
	<-term.drained
}

func (term *Terminal) Termios() unix.Termios {
	term.t.Helper()
	settings, err := terminal.Settings(term.master)
	fixture.Must(term.t, err)
	return settings
}

// Output returns every byte printed so far.
func (term *Terminal) Output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return string(term.output)
}

// Screen returns the text that a person would see now.
func (term *Terminal) Screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String()
}

// WaitOutput waits for text in the raw output, after its previous match. It returns the output in between.
func (term *Terminal) WaitOutput(text string) (before string) {
	term.t.Helper()
	term.await("output "+text, func() bool {
		head, _, found := bytes.Cut(term.output[term.searchFrom:], []byte(text))
		if found {
			before = string(head)
			term.searchFrom += len(head) + len(text)
		}
		return found
	})
	return before
}

func (term *Terminal) WaitScreen(text string) {
	term.t.Helper()
	term.WaitScreenFunc(text, func(screen string) bool { return strings.Contains(screen, text) })
}

// WaitScreenFunc waits until ready accepts the screen. what describes the wait in a failure.
func (term *Terminal) WaitScreenFunc(what string, ready func(screen string) bool) {
	term.t.Helper()
	term.await("screen "+what, func() bool { return ready(term.screen.String()) })
}

// Wait waits for the command and all its output. It returns the exit status, or 128+n for a signal.
func (term *Terminal) Wait() int {
	term.t.Helper()
	select {
	case <-term.exited:
	case <-time.After(term.Timeout):
		term.fail("the command to end")
	}
	term.flushOutput()
	if status, ok := term.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return term.cmd.ProcessState.ExitCode()
}

// flushOutput waits for all earlier output, by sending a marker after it and then removing the marker.
func (term *Terminal) flushOutput() {
	term.t.Helper()
	mark := []byte("\x1b_termtest\x1b\\")
	if _, err := term.TTY.Write(mark); err != nil {
		<-term.drained // hung up, so the output ends by itself
		return
	}
	term.await("the end of the output", func() bool {
		before, after, found := bytes.Cut(term.output, mark)
		term.output = append(before, after...)
		return found
	})
}

func (term *Terminal) await(what string, ready func() bool) {
	term.t.Helper()
	deadline := time.After(term.Timeout)
	for {
		term.mu.Lock()
		done, changed := ready(), term.changed
		term.mu.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			term.fail(what)
		}
	}
}

func (term *Terminal) read() {
	defer close(term.drained)
	buf := make([]byte, 32<<10)
	for {
		n, err := term.master.Read(buf)
		if err != nil {
			return
		}
		term.mu.Lock()
		term.output = append(term.output, buf[:n]...)
		term.screen.render(buf[:n])
		close(term.changed)
		term.changed = make(chan struct{})
		term.mu.Unlock()
	}
}

func (term *Terminal) close() {
	term.HangUp()
	term.screen.close()
	_ = term.TTY.Close()
	if term.cmd == nil {
		return
	}
	select {
	case <-term.exited:
	case <-time.After(5 * time.Second):
		_ = term.cmd.Process.Kill()
		<-term.exited
	}
}

func (term *Terminal) fail(what string) {
	term.t.Helper()
	const shownBytes = 2000
	output := term.Output()
	term.t.Fatalf("gave up waiting for %q\nscreen:\n%s\nlast output: %q",
		what, term.Screen(), output[max(0, len(output)-shownBytes):])
}

// ResetSignals gives children the default SIGHUP and SIGINT, even when the tests run under nohup or in a script's
// background. Children inherit an ignored signal, but not one that is caught and dropped.
func ResetSignals() {
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}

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
