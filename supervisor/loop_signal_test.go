package supervisor

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/host/loop"
	"reanchor/internal/host/process"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestASignalDuringSetUpKeepsTheAgentFromStarting(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		fixture.Write(t, "TODO.md", twoTasks)
		time.AfterFunc(fakeProbeTime/2, func() { l.signal(syscall.SIGTERM) })
		l.headless(taskFlags...).want(terminated)
		l.wantStarts()
		fixture.WantText(t, l.journal(), `"kind":"ended","reason":"stopped"`)
	})
}

func TestAnAgentThatIgnoresASignalIsKilledAfterTheGrace(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			l.locked(func() { a.ignoresSignals = true })
			l.signal(syscall.SIGTERM)
			a.hang()
		}}
		l.headless().want(killed)
		l.wantStarts("")
		if a := l.agents[0]; a.endedAt != time.Millisecond+process.GracePeriod || a.signals[0] != syscall.SIGTERM {
			t.Errorf("it got %v, and ended after %s", a.signals, a.endedAt)
		}
	})
}

// stepCounter sends the host an event at one step of a launch.
type stepCounter struct {
	mu    sync.Mutex
	count int
	// name is the step at which the event was sent, at sentAt. It is empty if the launch had fewer steps.
	name   string
	sentAt time.Duration
}

func (c *stepCounter) sendAt(l *loopTest, step int, event loop.Event) {
	l.beforeStep = func(name string) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.count++
		if c.count == step {
			c.name, c.sentAt = name, time.Since(l.began)
			l.events <- event
		}
	}
}

// The launch goes through every part of the loop: set-up, a crash, a limit, a failed round, the
// change of task, --until, --verify, the review and the clean-up.
func TestASignalAtEveryStepEndsTheLaunchAndLosesNothing(t *testing.T) {
	others := []loop.Event{loop.Signalled{Signal: syscall.SIGINT}, loop.Signalled{Signal: syscall.SIGHUP}, loop.ClientLost{}}
	seen := map[string]bool{}
	for step, reached := 1, true; reached; step++ {
		for _, event := range []loop.Event{loop.Signalled{Signal: syscall.SIGTERM}, others[step%len(others)]} {
			t.Run(fmt.Sprintf("%d %+v", step, event), func(t *testing.T) {
				inLoop(t, func(l *loopTest) {
					name := signalAtStep(l, step, event)
					seen[name], reached = true, name != ""
				})
			})
		}
	}
	for _, name := range []string{"clock", "tree", "place", "verify", "start", "started", "poll", "take foreground", "reset terminal", "process changes", "reap"} {
		if !seen[name] {
			t.Errorf("no signal came at the step %q", name)
		}
	}
}

func signalAtStep(l *loopTest, step int, event loop.Event) (name string) {
	fixture.Write(l, "TODO.md", twoTasks)
	l.scripts = []script{crashes, hitsLimit(time.Second), ticksAll, works}
	l.passes = func(string) bool { return len(l.agents) > 3 }
	var counter stepCounter
	counter.sendAt(l, step, event)
	end := l.headless(append(taskFlags, "--until=make e2e", "--review", "--reap")...)
	if counter.name == "" {
		end.want(0)
		return ""
	}
	defer func() {
		if l.Failed() {
			l.Logf("the signal came at the step %q, after %s:\n%s%s", counter.name, counter.sentAt, end.printed, l.journal())
		}
	}()

	if took := time.Since(l.began) - counter.sentAt; took > time.Second {
		l.Errorf("the launch went on for %s", took)
	}
	for _, a := range l.agents {
		// One that starts at the very moment of the signal gets it at once.
		if !a.ended() || a.endedAt > counter.sentAt {
			l.Errorf("a process that began at %s outlived the signal", a.startedAt)
		}
	}
	if ended := l.recorded(protocol.Ended); len(ended) != 1 || *ended[0].Exit != end.status {
		l.Errorf("the status is %d, and the journal has %+v", end.status, ended)
	}
	met := func(e protocol.Event) bool { return e.Reason == protocol.Met }
	if end.status == 0 && !slices.ContainsFunc(l.recorded(protocol.ReviewEnded), met) {
		l.Error("the status is 0, though the work is not done")
	}
	passed := slices.DeleteFunc(l.recorded(protocol.TaskEnded), func(e protocol.Event) bool { return !met(e) })
	if ticks := strings.Count(fixture.ReadFile(l, "TODO.md"), "[x]"); ticks != len(passed) {
		l.Errorf("%d tasks are ticked, and %d have passed", ticks, len(passed))
	}
	return counter.name
}
