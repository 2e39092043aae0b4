package supervisor

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"reanchor/internal/host/process"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

const withoutHooks = "runs without reanchor's hooks, so it has no brief after a reset, no approval guard and no completion gate"

// repliesUnseen has the model reply in a session of which no hook has told.
func (a *fakeProcess) repliesUnseen() {
	const session = "00000000-0000-0000-0000-000000000001"
	config := filepath.Join(a.l.home, ".claude")
	fixture.Write(a.l, filepath.Join(config, "sessions", fmt.Sprint(firstFakePID, ".json")), `{"sessionId":"`+session+`"}`)
	a.session = filepath.Join(".claude", "projects", "any", session)
	fixture.Write(a.l, a.transcript(), "")
	a.reply(10)
}

func (a *fakeProcess) writeCommandResult(id string) {
	a.write(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"` + id + `"}]},"toolUseResult":{"stdout":""}`)
}

func TestSilentHooks(t *testing.T) {
	for name, works := range map[string]script{
		"from the start":    func(a *fakeProcess) { a.repliesUnseen(); a.sleep(time.Minute) },
		"and a quick agent": func(*fakeProcess) {},
		"in mid-session": func(a *fakeProcess) {
			a.begin()
			for _, id := range []string{"first", "second"} {
				a.reply(10)
				a.writeCommandResult(id)
				a.sleep(time.Minute)
			}
		},
	} {
		run := func(flag string, check func(*loopTest, launchResult)) {
			t.Run(name+" "+flag, func(t *testing.T) {
				inLoop(t, func(l *loopTest) {
					t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(l.home, ".claude"))
					l.scripts, l.passes = []script{works}, func(string) bool { return false }
					check(l, l.headless(flag, notifyFlag))
					fixture.WantText(t, l.notified(), `"event":"hooks_off"`, withoutHooks)
					l.wantStarts("")
				})
			})
		}
		for _, flag := range []string{"--forbid=push", "--protect=billing"} {
			run(flag, func(l *loopTest, end launchResult) {
				end.want(process.ExitFault, "the run was stopped", withoutHooks, "reanchor doctor")
				if lasted := l.latest().endedAt; lasted > 2*time.Second {
					l.Errorf("the agent went on for %s", lasted)
				}
			})
		}
		run("--verify=check", func(l *loopTest, end launchResult) {
			end.want(123, withoutHooks)
			if warnings := l.recorded(protocol.Warned); len(warnings) != 1 {
				l.Errorf("the warnings are %+v", warnings)
			}
		})
	}
}

func TestSettingThatChangesInMidSessionStopsARestrictedRun(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			works(a)
			fixture.Write(t, filepath.Join(l.dir, ".claude/settings.local.json"), `{"disableAllHooks":true}`)
			a.sleep(time.Minute)
		}}
		l.onScreen("--forbid=push").want(process.ExitFault, "the run was stopped", "disableAllHooks in")
	})
}

func TestHooksThatOnlyPauseAreNotTakenForSilent(t *testing.T) {
	for name, works := range map[string]script{
		"a slow first hook": func(a *fakeProcess) { a.sleep(time.Minute); works(a) },
		"replies with no command": func(a *fakeProcess) {
			a.begin()
			a.reply(10)
			a.reply(10)
			a.sleep(time.Minute)
		},
		"a command that ends late": func(a *fakeProcess) {
			a.begin()
			a.record(event.CommandStarted("build", "make", ""))
			a.reply(10)
			a.sleep(time.Minute)
			a.writeCommandResult("build")
			a.sleep(time.Minute)
		},
		"a journal that fails": func(a *fakeProcess) {
			a.begin()
			a.sleep(time.Minute)
			repair := a.l.breakJournal()
			a.reply(10)
			a.writeCommandResult("unrecorded")
			a.sleep(time.Minute)
			repair()
		},
	} {
		t.Run(name, func(t *testing.T) {
			inLoop(t, func(l *loopTest) {
				l.scripts = []script{works}
				l.headless("--forbid=push").want(0, "!without reanchor's hooks")
			})
		})
	}
}

func TestCommandWithoutHooksGetsOnlyAWarning(t *testing.T) {
	const inside = "Put `reanchor` and its flags directly before"
	for _, c := range []struct {
		command []string
		want    string
	}{
		{[]string{"tool", "exec", "--workspace-folder", ".", "claude"}, inside},
		{[]string{"tool", "host", "cd app && /usr/bin/codex exec 'Fix it.'"}, inside},
		{[]string{"tool", "-y", "@google/gemini-cli@latest"}, inside},
		{[]string{"tool", "host", "bash -lc 'claude -p x'"}, inside},
		{[]string{"tool", "host", "cd x && A=1 sudo -u dev claude"}, inside},
		{[]string{"tool", "host", "npx @anthropic-ai/claude-code -p x"}, inside},
		{[]string{"tool", "exec", "-w", "/src/reanchor", "box", "claude"}, inside},
		{[]string{"tool", "tests/gemini", "--provider", "codex"}, "forbid is not enforced"},
		{[]string{"tool", "host", "reanchor", "claude"}, "forbid is not enforced"},
		{[]string{"tool", "-m", "Ask claude about it"}, "forbid is not enforced"},
	} {
		inLoop(t, func(l *loopTest) {
			l.scripts = []script{func(*fakeProcess) {}}
			l.run([]string{"--forbid=push"}, c.command...).want(0, withoutHooks, c.want)
		})
	}
}

func TestConversationInTheBackground(t *testing.T) {
	moves := func(then script) script {
		return func(a *fakeProcess) {
			works(a)
			flags := fmt.Sprintf(`{"sessionId":%q,"respawnFlags":[%q]}`, a.session, filepath.Join(a.launch.Dir, "claude-plugin"))
			fixture.Write(a.l, filepath.Join(a.l.home, ".claude/jobs/1234/state.json"), flags)
			then(a)
		}
	}
	for name, then := range map[string]script{"is left": func(*fakeProcess) {}, "loses its screen": (*fakeProcess).crash} {
		t.Run(name, func(t *testing.T) {
			inLoop(t, func(l *loopTest) {
				t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(l.home, ".claude"))
				l.scripts = []script{moves(then)}
				end := l.onScreen("--reap")
				end.want(end.status, "continues in the background", "`claude attach 1234`")
				l.wantStarts("")
				fixture.WantText(t, fmt.Sprint(l.effects), "!reap")
				if _, err := l.latest().launch.Config(); err != nil {
					t.Errorf("the worker's settings are gone: %v", err)
				}
			})
		})
	}
	t.Run("is stopped with the run", func(t *testing.T) {
		inLoop(t, func(l *loopTest) {
			t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(l.home, ".claude"))
			l.scripts = []script{moves((*fakeProcess).hang)}
			l.onScreen("--timeout=1h").want(124, "!in the background")
			fixture.WantText(t, fmt.Sprint(l.effects), "run stop 1234")
		})
	})
}
