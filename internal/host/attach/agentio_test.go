package attach

import (
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"reanchor/internal/host/link"
	"reanchor/internal/host/loop"
	"reanchor/internal/sys/terminal"
)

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
