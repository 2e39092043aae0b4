package supervisor

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/host/loop"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

const timedOut = 124

// hitsLimit is a script that exits on a usage limit of the given length.
func hitsLimit(length time.Duration) script {
	return func(a *fakeProcess) {
		a.begin()
		a.fail("rate_limit", a.l.now().Wall.Add(length))
		a.exit(1)
	}
}

func TestALimitAndAnOutageAreWaitedOut(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{hitsLimit(5 * time.Hour), func(a *fakeProcess) {
			a.begin()
			a.fail("server_error", time.Time{})
			a.exit(1)
		}, works}
		l.headless("--max-restarts=0", notifyFlag).want(0, "waiting until")
		l.wantStarts("", resumesFirst, resumesFirst)
		l.wantTime("the limit", l.agents[1].startedAt, 5*time.Hour)
		fixture.WantText(t, l.journal(), `"waiting","reason":"limit"`, "wait_ended", `"waiting","reason":"server"`, "wait_ended")
		fixture.WantText(t, l.notified(), `"event":"waiting_for_limit"`, `"event":"finished"`)
	})
}

func TestAWaitFollowsTheMachinesSleepAndClock(t *testing.T) {
	for name, c := range map[string]struct {
		slept, setBack, awake time.Duration
	}{
		"it sleeps":             {slept: 40 * time.Minute, awake: 20 * time.Minute},
		"its clock is set back": {setBack: 3 * time.Hour, awake: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			inLoop(t, func(l *loopTest) {
				l.scripts = []script{hitsLimit(time.Hour), works}
				time.AfterFunc(time.Minute, func() { l.locked(func() { l.slept, l.setBack = c.slept, c.setBack }) })
				l.headless().want(0)
				l.wantTime("the wait", l.agents[1].startedAt, c.awake)
			})
		})
	}
}

func TestAScreenIsWokenWhenItsLimitHasPassed(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			a.fail("rate_limit", time.Now().Add(10*time.Minute))
			fixture.WantText(t, a.awaitWake(), "a model provider error")
			l.wantTime("the limit", time.Since(l.began), 10*time.Minute)
		}}
		l.onScreen().want(0)
		l.wantStarts("")
		fixture.WantText(t, l.journal(), `"failed"`, `"waiting"`, "wait_ended")
	})
}

func TestBudgetsEndTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		script script
		flag   string
		status int
		at     time.Duration
	}{
		"time":               {hangs, "--timeout=10m", timedOut, 10 * time.Minute},
		"time during a wait": {hitsLimit(time.Hour), "--timeout=10m", timedOut, 10 * time.Minute},
		"tokens":             {func(a *fakeProcess) { a.begin(); a.reply(30_000); a.hang() }, "--max-tokens=20k", policy.ExitUnmet, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inLoop(t, func(l *loopTest) {
				l.scripts = []script{c.script}
				l.headless(c.flag).want(c.status, c.flag[:8])
				l.wantStarts("")
				l.wantTime("the run", time.Since(l.began), c.at)
				fixture.WantText(t, l.journal(), `"incomplete"`, "reanchor ended the run")
			})
		})
	}
}

func TestAHungHeadlessAgentIsNudgedAndThenRestarted(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{hangs, works}
		l.headless().want(0, "no progress for 30m")
		l.wantStarts("", resumesFirst)
		l.wantTime("the stall", l.agents[0].endedAt, 35*time.Minute)
		fixture.WantText(t, l.journal(), `"name":"nudge"`, `"name":"restart"`)
	})
}

func TestWhatIsNoStall(t *testing.T) {
	for name, pause := range map[string]script{
		"a busy command": func(a *fakeProcess) {
			a.record(protocol.Event{Kind: protocol.CommandStarted, ID: "build"})
			a.l.locked(func() { a.l.busy = true })
			a.sleep(5 * time.Minute)
		},
		"the machine's sleep": func(a *fakeProcess) {
			a.l.locked(func() { a.l.slept = 8 * time.Hour })
			a.sleep(30 * time.Second)
		},
		"Ctrl-Z": func(a *fakeProcess) {
			a.l.locked(func() { a.report(loop.AgentStopped{Signal: syscall.SIGTSTP}) })
			a.sleep(5 * time.Minute)
			a.l.signal(syscall.SIGCONT)
		},
		"a verification": func(a *fakeProcess) {
			defer a.launch.MarkVerifying()()
			a.sleep(5 * time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inLoop(t, func(l *loopTest) {
				l.scripts = []script{func(a *fakeProcess) { a.begin(); pause(a); a.endTurn("Done.") }}
				l.headless("--stall=1m").want(0)
				fixture.WantText(t, l.journal(), "!intervened")
			})
		})
	}
}

func TestAnUnattendedScreenIsKeptGoingThroughAllThatHoldsItUp(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.passes = func(string) bool { return len(l.recorded(protocol.RoundEnded)) > 0 }
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			a.fail("server_error", time.Time{})
			fixture.WantText(t, a.awaitWake(), "a model provider error")
			fixture.WantText(t, await(a, a.keys), "\x1b")
			a.record(event.Of(protocol.TurnInterrupted))
			fixture.WantText(t, a.awaitWake(), "interrupted by reanchor")
			a.endTurn("That should do.")
			fixture.WantText(t, a.awaitWake(), "does not pass yet")
			a.edit()
			a.endTurn("Fixed.")
			a.hang()
		}}
		l.onScreen("--unattended", "--stall=1m", "--until=make test").want(0)
		l.wantStarts("")
		fixture.WantText(t, l.journal(), `"waiting"`, `"name":"nudge"`, `"name":"interrupt"`, "round_ended", "FAIL: total is 91", "round_ended")
	})
}

func TestAScreenWithNoWaitingHookIsWokenByARestart(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			a.fail("server_error", time.Time{})
			a.hang()
		}, works}
		l.onScreen("--unattended").want(0)
		l.wantStarts("", "--resume session0 -- [reanchor] Your last turn failed")
	})
}

func TestADialogThatNobodyAnswersIsDeclined(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			a.record(protocol.Event{Kind: protocol.DialogOpened, Text: "Which database?"})
			fixture.WantText(t, await(a, a.keys), "\x1b")
			l.wantTime("the dialog", time.Since(l.began), 10*time.Minute)
			fixture.WantText(t, a.awaitWake(), "reanchor declined the dialog")
		}}
		l.onScreen("--unattended", notifyFlag).want(0)
		fixture.WantText(t, l.notified(), `"event":"waiting_for_approval"`, "Which database?")
		fixture.WantText(t, l.journal(), `"name":"decline"`, "!answered")
	})
}

func TestAServerDoesNotKeepAFinishedAgentRunning(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.servers = 1
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			a.record(event.TurnEnded("It is up.", 1))
			a.sleep(90 * time.Second)
		}}
		l.headless().want(0)
		fixture.WantText(t, fmt.Sprint(l.effects), "ended a server")
		fixture.WantText(t, l.journal(), "reanchor stopped the server")
	})
}

func TestARepeatedFailureIsNudgedThenStartedAfreshThenEnded(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			for a.begin(); ; a.sleep(time.Second / 2) {
				a.record(event.CommandStarted("1", "cat missing.txt", ""), protocol.Event{Kind: protocol.CommandEnded, ID: "1", Exit: new(1)})
			}
		}}
		l.headless().want(policy.ExitUnmet, "`cat missing.txt` failed", "no change on disk")
		l.wantStarts("", "!--resume")
		fixture.WantText(t, l.journal(), "stuck in a loop", `"kind":"restarting","reason":"fresh"`)
	})
}

func TestAHoldJustBeforeTheExitIsNotified(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			a.record(event.Held("1", "git push", "", []protocol.Step{{Action: protocol.Push, Target: "origin main"}}))
			a.record(event.TurnEnded("Done.", 0))
		}}
		l.headless(notifyFlag).want(0)
		fixture.WantText(t, l.notified(), `"event":"waiting_for_approval"`, "`git push` is held",
			`the run has finished\nHeld, and not carried out: push:origin main\nreanchor approve 'push:origin main'`)
	})
}
