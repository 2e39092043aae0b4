package attach

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"reanchor/internal/host/link"
	"reanchor/internal/host/loop"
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

func TestPTYHostExchangesMessagesWithItsClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, client := linkPair(t)
		agentIO := &ptyIO{client: near, resetDone: make(chan struct{}, 1), restore: func() {}}
		events := make(chan loop.Event)
		go agentIO.serveClient(nil, terminal.Rescue{}, func(e loop.Event) { events <- e })

		client.Send(link.OutputSeen{})
		client.Send(syscall.SIGINT)
		if event := <-events; event != (loop.Signalled{Signal: syscall.SIGINT}) {
			t.Errorf("a signal became %+v", event)
		}
		if printed, onScreen := agentIO.TakeOutputFlag(); !printed || !onScreen {
			t.Error("the output was not noted")
		}
		agentIO.SendKeys("\x1b")
		wantMessage(t, client, link.Keys("\x1b"))
		client.Close()
		if event := <-events; event != (loop.ClientLost{}) {
			t.Errorf("the client's end became %+v", event)
		}
	})
}

func TestCtrlCJustBeforeTheStartIsPassedOnToTheAgent(t *testing.T) {
	nothing := func(directIO) {}
	start := func(s directIO) { s.Connect(&exec.Cmd{}) }
	for name, c := range map[string]struct {
		// What happens before the signal is caught, and before the watchdog has answered.
		before, meanwhile func(directIO)
		delivered         bool
	}{
		"it was running":      {start, nothing, true},
		"it had ended":        {func(s directIO) { start(s); s.TakeForeground() }, nothing, false},
		"it starts meanwhile": {nothing, start, false},
		"it is replaced":      {start, func(s directIO) { s.TakeForeground(); start(s) }, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			near, watchdogEnd := linkPair(t)
			agentIO := directIO{watchdog: watchdog{&link.Helper{Conn: near}}, running: new(atomic.Pointer[exec.Cmd])}
			signals, events, finished := make(chan os.Signal), make(chan loop.Event), make(chan struct{})
			defer close(finished)
			go agentIO.forwardSignals(signals, events, finished)

			c.before(agentIO)
			signals <- syscall.SIGINT
			<-watchdogEnd.Inbox
			c.meanwhile(agentIO)
			watchdogEnd.Send(link.SignalAnswer{Received: true})
			if event := <-events; event != (loop.Signalled{Signal: syscall.SIGINT, Delivered: c.delivered}) {
				t.Errorf("%s: the event is %+v", name, event)
			}
		})
	}
}

func TestPTYHostWaitsOnlyBrieflyForATerminalReset(t *testing.T) {
	for answers, want := range map[bool]time.Duration{true: 0, false: answerTimeout} {
		synctest.Test(t, func(t *testing.T) {
			near, client := linkPair(t)
			restored := false
			agentIO := &ptyIO{client: near, resetDone: make(chan struct{}, 1), restore: func() { restored = true }}
			agentIO.resetDone <- struct{}{} // The answer for an earlier agent, which came too late.
			go func() {
				if m := <-client.Inbox; m == (link.ResetTerminal{}) && answers {
					agentIO.resetDone <- struct{}{}
				}
			}()
			began := time.Now()
			agentIO.ResetTerminal()
			if waited := time.Since(began); waited != want || !restored {
				t.Errorf("with an answer %t: it waited %s, restored %t", answers, waited, restored)
			}
		})
	}
}
