package notify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const bell = "\a"

func toTerminal(ctx context.Context, event Event) error {
	// A terminal that takes no output, as after Ctrl-S, must not hold us.
	tty, err := unix.Open("/dev/tty", unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // There is no terminal to tell.
	}
	defer func() { _ = unix.Close(tty) }()
	if stopsWriters(tty) {
		return errors.New("cannot notify the terminal: it stops a background job that writes to it; run `stty -tostop`")
	}
	for rest := []byte(notificationSequence(os.Getenv, event.Text)); len(rest) > 0; {
		n, err := unix.Write(tty, rest)
		switch {
		case err == nil:
			rest = rest[n:]
		case ctx.Err() == nil && (errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR)):
			time.Sleep(10 * time.Millisecond) // macOS cannot poll /dev/tty.
		default:
			return fmt.Errorf("cannot notify the terminal: %w", err)
		}
	}
	return nil
}

func stopsWriters(tty int) bool {
	settings, err := unix.IoctlGetTermios(tty, getSettings)
	foreground, _ := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	return err == nil && settings.Lflag&unix.TOSTOP != 0 && foreground != syscall.Getpgrp()
}

// notificationSequence is what makes the terminal that env describes show a message.
func notificationSequence(env func(string) string, message string) string {
	message = text.Short(strings.Join(strings.Fields(redact.Plain(message)), " "), 200)
	// tmux replaces TERM and TERM_PROGRAM, but a terminal's own variable gets through.
	is := func(name, variable string) bool {
		return strings.Contains(strings.ToLower(env("TERM")+" "+env("TERM_PROGRAM")+" "+env("LC_TERMINAL")), name) || env(variable) != ""
	}
	var code string
	switch {
	case env("STY") != "":
		return bell
	case is("kitty", "KITTY_WINDOW_ID"):
		code = "\x1b]99;;reanchor: " + message + "\x1b\\"
	case is("iterm", "ITERM_SESSION_ID"), is("wezterm", "WEZTERM_PANE"), is("ghostty", "GHOSTTY_RESOURCES_DIR"):
		code = "\x1b]9;reanchor: " + message + bell
	case is("foot", ""), is("warp", ""), is("konsole", "KONSOLE_VERSION"):
		code = "\x1b]777;notify;reanchor;" + strings.ReplaceAll(message, ";", ",") + bell
	default:
		return bell
	}
	if env("TMUX") != "" {
		// The bell is for a tmux without allow-passthrough, which drops the rest.
		return "\x1bPtmux;" + strings.ReplaceAll(code, "\x1b", "\x1b\x1b") + "\x1b\\" + bell
	}
	return code
}
