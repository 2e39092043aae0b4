package attach

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/host/link"
	"reanchor/internal/host/process"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/testkit/fixture"
)

// startedClient returns a client without a terminal, with the test as its host. screen returns its output.
func startedClient(t *testing.T) (c *client, hostConn *link.Conn, screen func() string) {
	t.Helper()
	in, keyboard, err := os.Pipe()
	fixture.Must(t, err)
	out, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	fixture.Must(t, err)
	t.Cleanup(func() { _, _, _ = in.Close(), keyboard.Close(), out.Close() })
	relay, err := terminal.NewRelay(in, out, func(terminal.Rescue) {})
	fixture.Must(t, err)
	relay.Start()
	near, hostConn := linkPair(t)
	c = &client{relay: relay, host: &link.Helper{Conn: near, Wait: func() error { return nil }}, signals: make(chan os.Signal)}
	return c, hostConn, func() string { return fixture.ReadFile(t, out.Name()) }
}

func runClient(c *client) <-chan link.Outcome {
	ended := make(chan link.Outcome, 1)
	go func() {
		status, err := c.run()
		result := link.Outcome{Status: status}
		if err != nil {
			result.Error = err.Error()
		}
		ended <- result
	}()
	return ended
}

func TestClientServesItsHostUntilTheOutcome(t *testing.T) {
	c, hostConn, screen := startedClient(t)
	ended := runClient(c)

	hostConn.Send(link.Keys("go on\n"))
	if typed, err := bufio.NewReader(c.relay.TTY).ReadString('\n'); typed != "go on\n" {
		t.Errorf("the agent read %q, %v", typed, err)
	}
	c.signals <- syscall.SIGWINCH // This one is not forwarded.
	c.signals <- syscall.SIGTERM
	wantMessage(t, hostConn, syscall.SIGTERM)

	_, err := io.WriteString(c.relay.TTY, "last output\n")
	fixture.Must(t, err)
	hostConn.Send(link.ResetTerminal{})
	wantMessage(t, hostConn, link.TerminalWasReset{})

	hostConn.Send(link.Outcome{Status: 3})
	if result := <-ended; result.Status != 3 || result.Error != "" {
		t.Errorf("the outcome is %+v", result)
	}
	fixture.WantText(t, screen(), "last output")
}

func TestClientThatLosesItsHostSuggestsResume(t *testing.T) {
	c, hostConn, _ := startedClient(t)
	ended := runClient(c)
	hostConn.Close()
	if result := <-ended; result.Status != process.ExitFault || !strings.Contains(result.Error, "reanchor resume") {
		t.Errorf("the outcome is %+v", result)
	}
}
