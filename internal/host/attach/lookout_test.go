package attach

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"reanchor/internal/agent/profile"
	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/store"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/protocol"
)

const (
	idlePrompt = "\x1b[?2004h\r\n> "
	compacted  = "\r\nContext compacted"
)

// watcherTest is the screen and the keyboard of an agent that is read by the sample profile.
type watcherTest struct {
	t *testing.T
	*tap
	run store.Run

	mu   sync.Mutex
	keys strings.Builder
}

func (l *watcherTest) Write(keys []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.keys.Write(keys)
}

// wantTyped lets a minute pass, and checks what has been typed so far.
func (l *watcherTest) wantTyped(pieces ...string) {
	l.t.Helper()
	time.Sleep(time.Minute)
	l.mu.Lock()
	defer l.mu.Unlock()
	fixture.WantText(l.t, l.keys.String(), pieces...)
}

func (l *watcherTest) recordHook() {
	fixture.Must(l.t, l.run.Record(protocol.Event{Kind: protocol.SessionStarted, Session: "s"}))
}

// withWatcher starts a lookout, which first waits for the hooks of agent if that is not empty.
func withWatcher(t *testing.T, agent string, test func(l *watcherTest)) {
	sample, err := os.ReadFile("../testdata/formats/profile-v1.yaml")
	fixture.Must(t, err)
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	fixture.Write(t, filepath.Join(dir, "reanchor/profiles/tool.yaml"), string(sample))
	found, _, err := profile.Find("tool", dir)
	fixture.Must(t, err)
	synctest.Test(t, func(t *testing.T) {
		launch, run := storetest.NewLaunch(t)
		fixture.Must(t, launch.SaveConfig(config.Default()))
		fixture.Must(t, run.Record(protocol.Event{Kind: protocol.Launched, Launch: &protocol.Launch{ID: launch.ID(), Dir: dir}}))
		l := &watcherTest{t: t, run: run}
		p := host.Plan{Launch: launch.Dir, Agent: agent, Screen: host.ScreenConfig{Profile: found, Fallback: true, Prompt: "THE-PROMPT"}}
		l.tap = startLookout(p, l, terminal.Size{Row: 24, Col: 80})
		test(l)
		l.recordHook() // That ends a lookout.
		l.NotifyBriefPending()
		time.Sleep(time.Minute)
	})
}

func TestTheBriefIsTypedOnceAndOnlyIntoAnEmptyPrompt(t *testing.T) {
	withWatcher(t, "", func(l *watcherTest) {
		l.Output([]byte("session abc" + compacted + "\r\nDelete it? (y/n)" + idlePrompt))
		l.wantTyped("!" + brief.Heading)

		l.Input([]byte("n\r"))
		l.Output([]byte("\x1b[2J"))
		l.Resized(terminal.Size{Row: 30, Col: 100})
		l.wantTyped("!" + brief.Heading)

		l.Input([]byte("half a"))
		l.Output([]byte(idlePrompt))
		l.wantTyped("!" + brief.Heading)

		l.Input([]byte(" thought\r"))
		l.Output([]byte(idlePrompt))
		l.wantTyped("\x1b[200~", brief.Heading, "THE-PROMPT", "\x1b[201~\r")

		l.Output([]byte(idlePrompt))
		l.Flush()
		l.wantTyped()
		if n := strings.Count(l.keys.String(), brief.Heading); n != 1 {
			t.Errorf("%d briefs were typed", n)
		}
		fixture.WantText(t, fixture.ReadFile(t, l.run.Journal().Path), `"reset"`, `"session_seen","id":"abc"`, `"briefed"`)
	})
}

func TestAKnownAgentsScreenIsReadOnlyIfItsHooksStaySilent(t *testing.T) {
	for heard, typed := range map[bool]string{true: "!" + brief.Heading, false: brief.Heading} {
		withWatcher(t, "claude", func(l *watcherTest) {
			if heard {
				time.Sleep(firstHookTimeout / 2)
				l.recordHook()
			}
			l.Output([]byte(compacted + idlePrompt))
			l.wantTyped(typed)
		})
	}
}
