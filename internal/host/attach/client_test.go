package attach

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/host/process"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/testkit/fixture"
)

// startedClient is a client without a terminal, with the test as its host. Screen gives its output.
func startedClient(t *testing.T) (c *client, hostLink *link, screen func() string) {
	t.Helper()
	in, keyboard, err := os.Pipe()
	fixture.Must(t, err)
	out, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	fixture.Must(t, err)
	t.Cleanup(func() { _, _, _ = in.Close(), keyboard.Close(), out.Close() })
	relay, err := terminal.NewRelay(in, out, func(terminal.Rescue) {})
	fixture.Must(t, err)
	relay.Start()
	near, hostLink := linkPair(t)
	c = &client{relay: relay, host: &helper{link: near, wait: func() error { return nil }}, signals: make(chan os.Signal)}
	return c, hostLink, func() string { return fixture.ReadFile(t, out.Name()) }
}

// runClient gives the outcome of the client's run, once it has ended.
func runClient(c *client) <-chan outcome {
	ended := make(chan outcome, 1)
	go func() {
		status, err := c.run()
		result := outcome{Status: status}
		if err != nil {
			result.Error = err.Error()
		}
		ended <- result
	}()
	return ended
}

func TestAClientServesItsHostUntilTheOutcome(t *testing.T) {
	c, hostLink, screen := startedClient(t)
	ended := runClient(c)

	hostLink.send(message{Keys: "go on\n"})
	if typed, err := bufio.NewReader(c.relay.TTY).ReadString('\n'); typed != "go on\n" {
		t.Errorf("the agent read %q, %v", typed, err)
	}
	c.signals <- syscall.SIGWINCH // This one is the client's own.
	c.signals <- syscall.SIGTERM
	if m := <-hostLink.inbox; m.Signal != syscall.SIGTERM {
		t.Errorf("the host got %+v for a signal", m)
	}

	_, err := io.WriteString(c.relay.TTY, "last words\n")
	fixture.Must(t, err)
	hostLink.send(message{Vacated: true})
	if m := <-hostLink.inbox; !m.Vacated {
		t.Errorf("the host got %+v when the agent had gone", m)
	}

	hostLink.send(message{Outcome: &outcome{Status: 3}})
	if result := <-ended; result.Status != 3 || result.Error != "" {
		t.Errorf("the outcome is %+v", result)
	}
	fixture.WantText(t, screen(), "last words")
}

func TestAClientThatLosesItsHostSaysHowToGoOn(t *testing.T) {
	c, hostLink, _ := startedClient(t)
	ended := runClient(c)
	hostLink.close()
	if result := <-ended; result.Status != process.ExitFault || !strings.Contains(result.Error, "reanchor resume") {
		t.Errorf("the outcome is %+v", result)
	}
}
