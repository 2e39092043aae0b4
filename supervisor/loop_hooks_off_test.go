package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"reanchor/internal/host/process"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// writeUnhookedCommandAt adds a command that no hook saw to the transcript, when the loop first takes the step.
func (l *loopTest) writeUnhookedCommandAt(step string) {
	write := sync.OnceFunc(func() {
		line := fmt.Sprintf(`{"timestamp":%q,%%s}`+"\n", l.now().Wall.Add(time.Millisecond).Format(time.RFC3339Nano))
		appendTo(l, l.latest().transcript(),
			fmt.Sprintf(line, `"type":"assistant","message":{"id":"late","usage":{"output_tokens":1}}`)+
				fmt.Sprintf(line, `"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"unseen"}]},"toolUseResult":{"stdout":""}`))
	})
	l.beforeStep = func(name string) {
		if name == step {
			write()
		}
	}
}

func TestSilentHooksAreReportedWheneverTheyAreNoticed(t *testing.T) {
	staysOnScreen := func(a *fakeProcess) { works(a); a.sleep(time.Hour) }
	for name, c := range map[string]struct {
		first      script
		step, flag string
		onScreen   bool
		// status is that of a run without forbid, and forbidStatus that of one with it.
		status, forbidStatus int
	}{
		"during the check":       {staysOnScreen, "verify", "--until=make test", true, 0, process.ExitFault},
		"before a restart":       {crashes, "reset terminal", "--max-restarts=1", false, 0, process.ExitFault},
		"after a stalled agent":  {hangs, "process changes", "--stall=1m", false, 0, process.ExitFault},
		"after the time ran out": {hangs, "process changes", "--timeout=1m", false, 124, 124},
	} {
		for _, forbids := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", forbid ", forbids), func(t *testing.T) {
				inLoop(t, func(l *loopTest) {
					l.scripts = []script{c.first, works}
					l.writeUnhookedCommandAt(c.step)
					start, flags, status := l.headless, []string{c.flag, notifyFlag}, c.status
					if c.onScreen {
						start = l.onScreen
					}
					if forbids {
						flags, status = append(flags, "--forbid=push"), c.forbidStatus
					}
					start(flags...).want(status)
					fixture.WantText(t, l.notified(), `"event":"hooks_off"`, "reanchor doctor")
					if forbids {
						l.wantStarts("")
					} else if warnings := l.recorded(protocol.Warned); len(warnings) != 1 {
						t.Errorf("the warnings are %+v, want one", warnings)
					}
				})
			})
		}
	}
}

func TestOnlyASettingCountsAsHooksOffAtARestart(t *testing.T) {
	t.Run("a setting", func(t *testing.T) {
		inLoop(t, func(l *loopTest) {
			l.scripts = []script{crashes}
			l.beforeStep = func(name string) {
				if name == "reset terminal" {
					fixture.Write(t, filepath.Join(l.dir, ".claude/settings.local.json"), `{"disableAllHooks":true}`)
				}
			}
			l.headless("--forbid=push", notifyFlag).want(process.ExitFault, "disableAllHooks in")
			fixture.WantText(t, l.notified(), `"event":"hooks_off"`)
			l.wantStarts("")
		})
	})
	t.Run("a file that cannot be written", func(t *testing.T) {
		inLoop(t, func(l *loopTest) {
			l.scripts = []script{func(a *fakeProcess) {
				plugin := filepath.Join(a.launch.Dir, "claude-plugin")
				fixture.Must(t, os.RemoveAll(plugin))
				fixture.Write(t, plugin, "a file in place of the directory")
				crashes(a)
			}}
			l.headless("--forbid=push", notifyFlag).want(killed, "cannot restart the agent", "!forbid")
			fixture.WantText(t, l.notified(), `"event":"gave_up"`, "!hooks_off")
			l.wantStarts("")
		})
	})
}
