package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/guard/grant"
	"reanchor/internal/host"
	"reanchor/internal/host/attach"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

const (
	killed     = process.ExitSignalBase + int(syscall.SIGKILL)
	terminated = process.ExitSignalBase + int(syscall.SIGTERM)
	// resumesFirst is part of a command line that resumes the first process's conversation.
	resumesFirst = "--resume session0 -- [reanchor] Your last turn was cut short"
)

func TestAnAgentThatFinishesIsLeftAlone(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{works}
		l.headless(notifyFlag, "--reap").want(0, "!could not")
		l.wantStarts("-p Round the totals.")
		fixture.WantText(t, l.journal(), `"launched"`, `"host_started"`, `"agent_started"`, `"agent_exited"`, `"measured"`, `"kind":"ended"`, "!warned")
		fixture.WantText(t, l.notified(), `"event":"finished"`)
		fixture.WantText(t, fmt.Sprint(l.effects), "ended the leftovers")
	})
}

func TestACrashedAgentIsResumed(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{crashes, works}
		l.headless().want(0, "signal 9", "starting it again")
		l.wantStarts("Round the totals.", resumesFirst)
		fixture.WantText(t, l.agents[1].commandLine, "!Round the totals.")
		if pause := l.agents[1].startedAt - l.agents[0].endedAt; pause > time.Second {
			t.Errorf("the restart took %s", pause)
		}
	})
}

func TestRestartsBackOffAndGiveUp(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{crashes}
		l.headless("--max-restarts=4", notifyFlag).want(killed, "after 4 restarts without progress")
		l.wantStarts("", resumesFirst, resumesFirst, resumesFirst, resumesFirst)
		for i, want := range []time.Duration{600, 1200, 2400, 4800} {
			want *= time.Millisecond
			if pause := l.agents[i+1].startedAt - l.agents[i].endedAt; pause < want || pause > want+3*fakeProbeTime {
				t.Errorf("pause %d is %s, want %s", i+1, pause, want)
			}
		}
		fixture.WantText(t, l.notified(), `"event":"gave_up"`)
		fixture.WantText(t, l.journal(), `"incomplete"`, `"kind":"ended"`)
	})
}

func TestProgressResetsTheCountOfCrashes(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		editsAndCrashes := func(a *fakeProcess) { a.edit(); crashes(a) }
		l.scripts = []script{editsAndCrashes, editsAndCrashes, editsAndCrashes, works}
		l.headless("--max-restarts=1").want(0)
		l.wantStarts("", "", "", "")
	})
}

func TestWhatIsNeverRestarted(t *testing.T) {
	for name, c := range map[string]struct {
		script  script
		flag    string
		status  int
		printed string
	}{
		"--restart=never":   {crashes, "--restart=never", killed, ""},
		"refused arguments": {func(a *fakeProcess) { a.exit(2) }, "--restart=auto", 2, ""},
		"bad credentials": {func(a *fakeProcess) {
			a.begin()
			a.fail("authentication_failed", time.Time{})
			a.exit(1)
		}, "--restart=auto", 1, "credentials were refused"},
		"the person's own cap": {func(a *fakeProcess) {
			a.begin()
			a.write(`"type":"attachment","attachment":{"type":"max_turns_reached","maxTurns":1}`)
			a.exit(1)
		}, "--restart=auto", 1, "Reached max turns"},
		"a limit past --max-wait": {func(a *fakeProcess) {
			a.begin()
			a.fail("rate_limit", time.Now().Add(3*time.Hour))
			a.exit(1)
		}, "--max-wait=1h", 1, "--max-wait 1h"},
	} {
		t.Run(name, func(t *testing.T) {
			inLoop(t, func(l *loopTest) {
				l.scripts = []script{c.script}
				l.headless(c.flag).want(c.status, c.printed)
				l.wantStarts("")
			})
		})
	}
}

func TestAnUnmetGoalIsRestartedAndIsNoSuccess(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			a.record(event.GoalSet("Round the totals."))
			a.endTurn("Enough.")
		}}
		l.headless("--max-restarts=1").want(policy.ExitUnmet, "meeting its /goal, after 1 restart")
		l.wantStarts("", resumesFirst)
	})
}

func TestAChangedBranchStopsARestartAndResumesFresh(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.branch = "main"
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			_, err := resume("", Options{}, l.start)
			fixture.WantText(t, fmt.Sprint(err), "is still running")
			l.locked(func() { l.branch = "elsewhere" })
			a.crash()
		}, works}
		l.headless(notifyFlag, "--allow=push").want(killed, "the branch was main and is now elsewhere")
		l.wantStarts("")
		fixture.WantText(t, l.notified(), `"event":"gave_up"`)

		fixture.Git(t, l.dir, "init", "-qb", "elsewhere") // Resume probes the real worktree.
		l.resume(Options{}).want(0, "resuming run", "is now elsewhere", "fresh session", "still allowed: push")
		l.wantStarts("", "!--resume")
	})
}

func TestASessionThatIsGoneIsRestartedFresh(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			fixture.Must(t, os.Remove(a.transcript()))
			a.crash()
		}, works}
		l.headless().want(0)
		l.wantStarts("", "!--resume")
		fixture.WantText(t, l.journal(), `"kind":"restarting","reason":"fresh"`)
	})
}

func TestAContextThatIsTooLongIsRestartedFresh(t *testing.T) {
	for flag, status := range map[string]int{"--restart=auto": 0, "--restart=never": policy.ExitUnmet} {
		inLoop(t, func(l *loopTest) {
			l.scripts = []script{func(a *fakeProcess) {
				a.begin()
				a.record(event.Failed(protocol.TooLong, ""))
			}, works}
			l.headless(flag).want(status)
			fixture.WantText(t, l.latest().commandLine, "!--resume")
		})
	}
}

func TestAProfileCanNameHooksToAdd(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{crashes, works}
		l.run(nil, "qwen").want(0, "starting it again", "!cannot add")
		l.wantStarts("", "--resume session0")
		fixture.WantText(t, strings.Join(l.latest().env, " "), "QWEN_")
	})
}

func TestAKnownAgentWithoutItsHooksIsWarnedOfAndStartedOnce(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) { a.crash() }}
		l.run(nil, "claude", "-p", "--bare", "Go.").want(killed, "no brief after a reset, no approval guard and no completion gate", "--bare turns hooks off")
		l.wantStarts("")
	})
}

func TestWhatCannotBeResumed(t *testing.T) {
	for printed, command := range map[string][]string{
		"contained a secret": {"tool", "--password=hunter2-hunter2"},
		"cannot be resumed":  {"claude", "-p", "--input-format", "stream-json"},
	} {
		inLoop(t, func(l *loopTest) {
			l.resume(Options{}).want(process.ExitFault, "no run")
			l.scripts = []script{works}
			l.run(nil, command...).want(0)
			l.resume(Options{}).want(process.ExitFault, printed)
			l.resume(Options{Flags: []string{"--shove"}}).want(process.ExitFault, "unknown flag")
			l.wantStarts("")
		})
	}
}

func TestASecondRunInTheWorktreeIsToldOfTheFirst(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			first := l.onlyRun()
			_, err := run(Options{Command: []string{"tool"}}, func(host.Plan, attach.Options) (int, error) { return 0, nil })
			fixture.Must(t, err)
			fixture.WantText(t, fixture.ReadFile(t, first.Journal().Path), "Another run (")
		}}
		l.run(nil, "tool").want(0, "is also active in this worktree")
	})
}

func TestAFullContextIsReplacedByAFreshSession(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			a.begin()
			a.record(protocol.Event{Kind: protocol.Pressed, Name: protocol.Renew})
			a.hang()
		}, works}
		l.headless("--fresh").want(0, "the context is nearly full")
		l.wantStarts("", "You are taking over")
		fixture.WantText(t, l.journal(), `"kind":"posted"`, `"kind":"restarting","reason":"fresh"`)
	})
}

func TestOnlyTheLastResultIsPrinted(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		prints := func(result string, then script) script {
			return func(a *fakeProcess) {
				fmt.Fprint(a.stdout, result)
				then(a)
			}
		}
		l.scripts = []script{prints("FIRST", crashes), prints("SECOND", crashes), works}
		l.run(nil, "claude", "-p", "--output-format", "json", "Go.").want(0, "SECOND", "!FIRST")
	})
}

func TestTheAdapterReadsAnExitStatusThatNoHookExplains(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		const noLogin = 41
		l.scripts = []script{func(a *fakeProcess) { a.begin(); a.exit(noLogin) }}
		l.run(nil, "gemini", "-p", "Go.").want(noLogin, "credentials were refused")
	})
}

func TestAnotherAgentTakesARunOver(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{works}
		l.headless().want(0)
		l.resume(Options{Agent: "gemini"}).want(0, "gemini takes over from claude")
		l.wantStarts("", "--prompt=[reanchor] You are taking over")
	})
}

func TestContinueResumesOnlyAnUnfinishedRun(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{crashes, works}
		l.headless("--continue", "--restart=never").want(killed, "!resuming")
		fixture.Must(t, grant.Revoke(l.onlyRun(), protocol.Step{Action: protocol.Push}))
		l.headless("--continue").want(0, "resuming run")
		l.wantStarts("", resumesFirst)
		if revoked := l.recorded(protocol.Revoked); len(revoked) != 2 {
			t.Errorf("the second launch did not repeat the revocation: %+v", revoked)
		}
		l.headless("--continue").want(0, "!resuming")
	})
}

func TestACommandWithAProfileIsResumedAndItsBriefFileKeptFresh(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		fixture.Write(t, filepath.Join(l.home, "reanchor/profiles/tool.yaml"), strings.Join([]string{
			"compaction: {file: chat.log, line: ^squeezed$}",
			`resume: {session: 'session (\w+)', args: [--resume, '{session}']}`,
			"brief: {env: {NOTES: '{brief}'}}",
		}, "\n"))
		briefOf := func(a *fakeProcess) string { return fixture.ReadFile(t, a.launch.BriefFile()) }
		l.scripts = []script{func(a *fakeProcess) {
			fixture.WantText(t, briefOf(a), "!compacted", "THE-GOAL")
			appendTo(l, "chat.log", "session abc\nsqueezed\n")
			a.sleep(2 * host.PollInterval)
			fixture.WantText(t, briefOf(a), "compacted", "THE-GOAL")
			a.exit(1)
		}, func(a *fakeProcess) { fixture.WantText(t, briefOf(a), "restarted") }}
		l.run([]string{"--goal=THE-GOAL"}, "tool").want(0, "exited with status 1")
		l.wantStarts("", "--resume abc")
	})
}
