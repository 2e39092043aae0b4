package attach

import (
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"reanchor/internal/host/loop"
	"reanchor/internal/sys/terminal"
)

func TestAPTYSeatAndItsClientUnderstandEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, client := linkPair(t)
		seat := ptyIO{client: near, resetDone: make(chan struct{}, 1), restore: func() {}, outputSeen: new(atomic.Bool)}
		events := make(chan loop.Event)
		go seat.serveClient(nil, terminal.Rescue{}, func(e loop.Event) { events <- e })

		client.send(message{Printed: true})
		client.send(message{Signal: syscall.SIGINT})
		if event := <-events; event != (loop.Signalled{Signal: syscall.SIGINT}) {
			t.Errorf("a signal became %+v", event)
		}
		if printed, onScreen := seat.TakeOutputFlag(); !printed || !onScreen {
			t.Error("the output was not noted")
		}
		seat.SendKeys("\x1b")
		if m := <-client.inbox; m.Keys != "\x1b" {
			t.Errorf("the client got %+v for a key", m)
		}
		client.close()
		if event := <-events; event != (loop.ClientLost{}) {
			t.Errorf("the client's end became %+v", event)
		}
	})
}

func TestCtrlCJustBeforeTheStartIsPassedOnToTheAgent(t *testing.T) {
	nothing := func(directIO) {}
	start := func(s directIO) { s.Connect(&exec.Cmd{}) }
	for name, c := range map[string]struct {
		// What happens before the signal is caught, and before the sentinel has answered.
		before, meanwhile func(directIO)
		delivered         bool
	}{
		"it was running":      {start, nothing, true},
		"it had ended":        {func(s directIO) { start(s); s.TakeForeground() }, nothing, false},
		"it starts meanwhile": {nothing, start, false},
		"it is replaced":      {start, func(s directIO) { s.TakeForeground(); start(s) }, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			near, sentinelEnd := linkPair(t)
			seat := directIO{watchdog: watchdog{&helper{link: near}}, running: new(atomic.Pointer[exec.Cmd])}
			signals, events, finished := make(chan os.Signal), make(chan loop.Event), make(chan struct{})
			defer close(finished)
			go seat.forwardSignals(signals, events, finished)

			c.before(seat)
			signals <- syscall.SIGINT
			<-sentinelEnd.inbox
			c.meanwhile(seat)
			sentinelEnd.send(message{Got: true})
			if event := <-events; event != (loop.Signalled{Signal: syscall.SIGINT, Delivered: c.delivered}) {
				t.Errorf("%s: the event is %+v", name, event)
			}
		})
	}
}

func TestAPTYSeatWaitsOnlyAWhileForItsClientToClearTheScreen(t *testing.T) {
	for answers, want := range map[bool]time.Duration{true: 0, false: answerTimeout} {
		synctest.Test(t, func(t *testing.T) {
			near, client := linkPair(t)
			restored := false
			seat := ptyIO{client: near, resetDone: make(chan struct{}, 1), restore: func() { restored = true }}
			seat.resetDone <- struct{}{} // The answer for an earlier agent, which came too late.
			go func() {
				if m := <-client.inbox; m.Vacated && answers {
					seat.resetDone <- struct{}{}
				}
			}()
			began := time.Now()
			seat.ResetTerminal()
			if waited := time.Since(began); waited != want || !restored {
				t.Errorf("with an answer %t: it waited %s, restored %t", answers, waited, restored)
			}
		})
	}
}
