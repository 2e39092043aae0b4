package notify

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
)

func TestMain(m *testing.M) {
	if message := os.Getenv("NOTIFY_TERMINAL"); message != "" {
		if Send(context.Background(), []string{"Terminal"}, Event{Text: message}) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func TestEveryTargetGetsTheMaskedEvent(t *testing.T) {
	posted := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || password != "word" {
			t.Errorf("%s with %v", r.Method, r.Header)
		}
		body, _ := io.ReadAll(r.Body)
		posted <- body
	}))
	defer server.Close()
	dir, token := fixture.Dir(t), "ghp_"+strings.Repeat("aB3", 12)
	targets := []string{strings.Replace(server.URL, "http://", "HTTP://me:word@", 1), "cat >event"}
	fixture.Must(t, Send(t.Context(), targets, Event{Kind: GaveUp, Dir: dir, Text: "$(touch run) \x1b[2J" + token}))

	piped, err := os.ReadFile(filepath.Join(dir, "event"))
	fixture.Must(t, err)
	for _, body := range [][]byte{piped, <-posted} {
		var got Event
		fixture.Must(t, json.Unmarshal(body, &got))
		if got.Kind != GaveUp || got.Time.IsZero() || !strings.HasPrefix(got.Text, "$(touch run) ") {
			t.Errorf("got %s", body)
		}
		fixture.WantText(t, got.Text, "!"+token, "!\x1b")
	}
	fixture.Must(t, Send(t.Context(), []string{"true"}, Event{Dir: filepath.Join(dir, "gone")}))
}

func TestFailuresAreNamedWithoutTheirSecrets(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/secret/moved":
			http.Redirect(w, r, "/secret/elsewhere", http.StatusTemporaryRedirect)
		case "/secret/dropped":
			panic(http.ErrAbortHandler)
		default:
			t.Errorf("a redirect was followed to %s", r.URL)
		}
	}))
	defer server.Close()
	for target, want := range map[string]string{
		server.URL + "/secret/moved":                "answered 307",
		server.URL + "/secret/dropped":              "cannot notify the webhook at " + server.Listener.Addr().String(),
		server.URL + "/secret/%zz":                  "malformed",
		"echo " + server.URL + "/secret/x ; exit 3": "exit 3: " + server.URL,
	} {
		err := Send(t.Context(), []string{target}, Event{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v, want %q", target, err, want)
		}
	}
}

func TestHangingTargetsBlockNeitherEachOtherNorTheCaller(t *testing.T) {
	dir := fixture.Dir(t)
	fixture.Must(t, syscall.Mkfifo(filepath.Join(dir, "started"), 0o600))
	ctx, timeUp := context.WithCancel(t.Context())
	defer timeUp()
	released := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		_, _ = os.ReadFile(filepath.Join(dir, "started"))
		timeUp()
		<-released
	}))
	defer server.Close()
	defer close(released)
	err := Send(ctx, []string{server.URL, ": >started; sleep 600"}, Event{Dir: dir})
	if err == nil || !strings.Contains(err.Error(), "webhook at") || !strings.Contains(err.Error(), "sleep 600` timed out") {
		t.Error(err)
	}
}

func TestEachTerminalGetsItsOwnSequence(t *testing.T) {
	for variables, want := range map[string]string{
		"TERM=xterm-kitty":          "\x1b]99;;reanchor: a;b c\x1b\\",
		"TERM_PROGRAM=iTerm.app":    "\x1b]9;reanchor: a;b c\a",
		"TERM=foot":                 "\x1b]777;notify;reanchor;a,b c\a",
		"KITTY_WINDOW_ID=1 TMUX=x":  "\x1bPtmux;\x1b\x1b]99;;reanchor: a;b c\x1b\x1b\\\x1b\\\a",
		"KITTY_WINDOW_ID=1 STY=1.x": "\a",
		"TERM=xterm":                "\a",
	} {
		env := map[string]string{}
		for entry := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = value
		}
		if got := notificationSequence(func(name string) string { return env[name] }, "a;b\a\u009c\x1b\\\nc"); got != want {
			t.Errorf("%s: %q, want %q", variables, got, want)
		}
	}
}

func TestControllingTerminalIsNotifiedIfThereIsOne(t *testing.T) {
	notifier := func() *exec.Cmd {
		cmd := exec.Command(os.Args[0])
		cmd.Env = []string{"NOTIFY_TERMINAL=done", "TERM_PROGRAM=WezTerm", "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	termtest.Start(t, notifier(), 80, 24).WaitOutput("\x1b]9;reanchor: done\a")

	detached := notifier()
	detached.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if output, err := detached.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("without a terminal: %q, %v", output, err)
	}
}
