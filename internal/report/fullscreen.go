package report

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"reanchor/internal/text/color"
)

// In raw mode these arrive as keys, not as signals.
const (
	ctrlC = 3
	ctrlD = 4
	ctrlZ = 26
)

// showFullScreen shows draw's lines on the alternate screen, until the user quits or ctx ends.
func showFullScreen(ctx context.Context, draw func(height int) []string) error {
	redraw := make(chan os.Signal, 1)
	signal.Notify(redraw, syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(redraw)
	restore := enterFullScreen()
	defer func() { restore() }()
	keys := readKeys()
	for shown := ""; ; {
		if frame := renderFrame(draw); frame != shown {
			shown = frame
			if _, err := fmt.Print(frame); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-redraw:
			shown = ""
		case <-time.After(refreshInterval):
		case key := <-keys:
			switch key {
			case 'q', 'Q', ctrlC, ctrlD:
				return nil
			case ctrlZ:
				restore()
				_ = syscall.Kill(0, syscall.SIGTSTP) // This has no effect if there is no shell to continue us.
				select {
				case <-redraw:
				case <-time.After(refreshInterval):
				}
				restore, shown = enterFullScreen(), ""
			}
		}
	}
}

func enterFullScreen() (restore func()) {
	in := int(os.Stdin.Fd())
	before, err := term.MakeRaw(in) // Without a keyboard, a signal ends the view.
	fmt.Print(ansi.SetModeAltScreenSaveCursor + ansi.HideCursor)
	return func() {
		fmt.Print(ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor)
		if err == nil {
			_ = term.Restore(in, before) // The terminal may be gone.
		}
	}
}

func readKeys() <-chan byte {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	keys := make(chan byte)
	go func() {
		for key := make([]byte, 1); ; keys <- key[0] {
			if _, err := os.Stdin.Read(key); err != nil {
				return
			}
		}
	}()
	return keys
}

// renderFrame draws over the last frame, which flickers less than clearing it.
func renderFrame(draw func(height int) []string) string {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	lines := make([]string, height)
	lines[height-1] = color.For(os.Stdout).Paint(color.Faint, "q leaves; the runs go on")
	copy(lines, draw(max(height-1, 1)))
	for i, line := range lines {
		lines[i] = ansi.EraseLineRight + ansi.Truncate(line, width, "…")
	}
	return ansi.CursorHomePosition + strings.Join(lines, "\r\n")
}
