package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/internal/sys/subprocess"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

const (
	timeout = 10 * time.Second
	// maxText is the longest message that chat services accept.
	maxText = 2000
)

type Kind string

const (
	Finished           Kind = "finished"
	GaveUp             Kind = "gave_up"
	WaitingForApproval Kind = "waiting_for_approval"
	WaitingForLimit    Kind = "waiting_for_limit"
	HooksOff           Kind = "hooks_off"
)

// Event is one notification, as a command or a webhook gets it.
type Event struct {
	Kind Kind      `json:"event"`
	Time time.Time `json:"time"`
	Run  string    `json:"run"`
	Name string    `json:"name,omitempty"`
	Dir  string    `json:"dir"`
	// Text is a line for a person. Chat services' webhooks read this key.
	Text string `json:"text"`
	// Blocked is the agent's reason, if it gave up.
	Blocked string `json:"blocked,omitempty"`
	// Question is what the agent asks, with its options.
	Question string `json:"question,omitempty"`
	// Commands are those with which the person can respond. Text ends with them too, each on a line of its own.
	Commands []string  `json:"commands,omitempty"`
	Exit     *int      `json:"exit,omitempty"`
	Until    time.Time `json:"until,omitzero"`

	// The host makes Commands from these: the steps that wait for an approval, and whether the screen shows a dialog.
	Held       []protocol.Step `json:"-"`
	IsOnScreen bool            `json:"-"`
}

// Send notifies all targets concurrently, and returns within timeout. A target is an http(s) URL, "terminal",
// or else a shell command. The error names the targets that failed.
func Send(ctx context.Context, targets []string, event Event) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	event.Time = cmp.Or(event.Time, time.Now())
	masked := func(s string, limit int) string { return redact.Masked(redact.Plain(s), limit) }
	event.Name, event.Blocked, event.Question = redact.Text(redact.Line(event.Name)), masked(event.Blocked, maxText), masked(event.Question, maxText)
	var commands string
	for _, command := range event.Commands {
		if len(commands)+len(command) < maxText/2 { // A command is given whole or not at all.
			commands += "\n" + command
		}
	}
	message := masked(event.Text, maxText-len(commands))
	event.Text = message + commands
	body, err := json.Marshal(event)
	if err != nil {
		return fmt.Errorf("cannot encode the notification: %w", err)
	}
	event.Text = message // A terminal's notification is too short for the commands, and cannot be copied.
	failures := make([]error, len(targets))
	var sending sync.WaitGroup
	for i, target := range targets {
		sending.Go(func() { failures[i] = deliver(ctx, strings.TrimSpace(target), event, body) })
	}
	sending.Wait()
	return errors.Join(failures...)
}

func deliver(ctx context.Context, target string, event Event, body []byte) error {
	switch lower := strings.ToLower(target); {
	case target == "":
		return nil
	case lower == "terminal":
		return toTerminal(ctx, event)
	case strings.HasPrefix(lower, "http://"), strings.HasPrefix(lower, "https://"):
		return toWebhook(ctx, target, body)
	}
	return toCommand(ctx, target, event.Dir, body)
}

func toCommand(ctx context.Context, command, dir string, body []byte) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = "/"
	}
	result := subprocess.Task{Command: command, Dir: dir, Input: string(body) + "\n", Limit: timeout}.Run(ctx)
	if result.Exit == 0 {
		return nil
	}
	name := text.Short(maskSecrets(command), 80)
	if ctx.Err() != nil {
		return fmt.Errorf("the notifier `%s` timed out and was killed", name)
	}
	failure := fmt.Sprintf("the notifier `%s` failed with exit %d: %s", name, result.Exit, text.Short(maskSecrets(result.Output), 300))
	return errors.New(strings.TrimSuffix(failure, ": "))
}

// maskSecrets also shortens each URL to its host, because the command is often curl with a webhook.
func maskSecrets(s string) string {
	address := regexp.MustCompile(`(?i)(https?://)(?:[^\s/]*@)?([^\s/?#'"]*)[^\s'"]*`)
	return redact.Line(redact.Text(address.ReplaceAllString(strings.TrimSpace(s), "$1$2")))
}

// toWebhook names only the host in its errors, because the rest of a webhook's URL is a secret.
func toWebhook(ctx context.Context, address string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return errors.New("cannot notify a webhook: its URL is malformed; correct it in --notify")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "reanchor")
	request.Close = true
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	// Unlike a client, a transport follows no redirects and leaves the URL out of its errors.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("cannot notify the webhook at %s: %w", request.URL.Host, err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code/100 != 2 {
		return fmt.Errorf("the webhook at %s answered %d %s; check its URL", request.URL.Host, code, http.StatusText(code))
	}
	return nil
}

const bell = "\a"

func toTerminal(ctx context.Context, event Event) error {
	// A terminal that takes no output, as after Ctrl-S, must not block us.
	tty, err := unix.Open("/dev/tty", unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // There is no terminal.
	}
	defer func() { _ = unix.Close(tty) }()
	if terminal.WriteWouldStop(tty) {
		return errors.New("cannot notify the terminal: it suspends background jobs that write to it; run `stty -tostop`")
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

// notificationSequence returns the escape sequence that shows message on the terminal that env describes.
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
