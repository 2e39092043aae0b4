package loop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/claude"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/internal/testkit/termtest"
	"reanchor/protocol"
)

// closingClaude has work to do after each exit, as Codex does.
type closingClaude struct{ claude.Adapter }

func (closingClaude) Close(agent.Exit) ([]protocol.Event, error) { return nil, nil }

type proberWithoutProcesses struct{ Prober }

func (proberWithoutProcesses) ProcessChanges(*state.Current) []protocol.Event { return nil }

func newClaudeLaunch(t *testing.T) *launch {
	files, run := storetest.NewLaunch(t)
	fixture.Must(t, run.Record(protocol.Event{Kind: protocol.Launched, Launch: &protocol.Launch{ID: files.ID(), Agent: "claude"}}))
	system := System{Clock: startClock(), Prober: proberWithoutProcesses{}}
	return newLaunch(system, host.Plan{Launch: files.Dir, Agent: "claude"}, nil, host.NewRecorder(files.Dir))
}

func TestSilenceThatShowsAtTheExitOutlastsTheAdaptersCleanUp(t *testing.T) {
	l := newClaudeLaunch(t)
	l.launcher = closingClaude{}
	o, transcript := newObserver(l), filepath.Join(t.TempDir(), "transcript")
	now := l.Clock().Wall
	l.log.Record(protocol.Event{Kind: protocol.SessionStarted, Session: "s", Path: transcript, Time: now})
	fixture.Write(t, transcript, fmt.Sprintf(`{"type":"assistant","timestamp":%[1]q,"message":{"id":"a","usage":{"output_tokens":5}}}
{"type":"user","timestamp":%[1]q,"message":{"content":[{"type":"tool_result","tool_use_id":"unseen"}]},"toolUseResult":{"stdout":""}}
`, now.Add(time.Second).Format(time.RFC3339Nano)))

	o.recordExit(0)
	if first, second := o.withHooksOff(o.observe()).HooksOff, o.withHooksOff(o.observe()).HooksOff; first != policy.SilenceCause || second != "" {
		t.Errorf("the causes are %q and %q, want the silence once", first, second)
	}
}

// The test runs itself again on a terminal of its own.
func TestWarningOfOtherSessionsReachesTheTerminal(t *testing.T) {
	const notifyVariable = "TEST_NOTIFY"
	target, isOnTerminal := os.LookupEnv(notifyVariable)
	if !isOnTerminal {
		for _, target := range []string{"", "terminal"} {
			cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = []string{notifyVariable + "=" + target, "TERM_PROGRAM=iTerm.app", "HOME=" + t.TempDir()}
			term := termtest.Start(t, cmd, 80, 24)
			term.WaitOutput("PASS")
			fixture.WantText(t, term.Output(), "\x1b]9;reanchor: ")
		}
		return
	}
	l, config := newClaudeLaunch(t), t.TempDir()
	fixture.Write(t, filepath.Join(config, "jobs/1234/state.json"), `{"sessionId":"another"}`)
	l.plan.Env, l.plan.HookedAgent.IsRestricted = []string{"CLAUDE_CONFIG_DIR=" + config}, true
	l.policy.Notify, l.policy.Headless = []string{target}, false
	l.status.update(func(s *snapshot) { s.state = running })
	l.warnOfOtherSessions()
}
