package screen

import (
	"bytes"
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

// watcherTest acts as the screen and keyboard of an agent with the sample profile.
type watcherTest struct {
	t *testing.T
	*Tap
	run store.Run

	mu   sync.Mutex
	keys strings.Builder
}

func (w *watcherTest) Write(keys []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.keys.Write(keys)
}

// wantTyped lets a minute pass, and checks what has been typed so far.
func (w *watcherTest) wantTyped(pieces ...string) {
	w.t.Helper()
	time.Sleep(time.Minute)
	w.mu.Lock()
	defer w.mu.Unlock()
	fixture.WantText(w.t, w.keys.String(), pieces...)
}

func (w *watcherTest) recordHook() {
	fixture.Must(w.t, w.run.Record(protocol.Event{Kind: protocol.SessionStarted, Session: "s"}))
}

// withWatcher starts a watcher, which first waits for the hooks of agent if that is not empty.
func withWatcher(t *testing.T, agent string, test func(w *watcherTest)) {
	sample, err := os.ReadFile("../../../testdata/formats/profile-v1.yaml")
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
		w := &watcherTest{t: t, run: run}
		p := host.Plan{Launch: launch.Dir, Agent: agent, Screen: host.ScreenConfig{Profile: found, Fallback: true, Prompt: "THE-PROMPT"}}
		w.Tap = Watch(p, w, terminal.Size{Row: 24, Col: 80})
		test(w)
		w.recordHook() // That ends the watcher.
		w.NotifyBriefPending()
		time.Sleep(time.Minute)
	})
}

func TestTheBriefIsTypedOnceAndOnlyIntoAnEmptyPrompt(t *testing.T) {
	withWatcher(t, "", func(w *watcherTest) {
		w.Output([]byte("session abc" + compacted + "\r\nDelete it? (y/n)" + idlePrompt))
		w.wantTyped("!" + brief.Heading)

		w.Input([]byte("n\r"))
		w.Output([]byte("\x1b[2J"))
		w.Resized(terminal.Size{Row: 30, Col: 100})
		w.wantTyped("!" + brief.Heading)

		w.Input([]byte("half a"))
		w.Output([]byte(idlePrompt))
		w.wantTyped("!" + brief.Heading)

		w.Input([]byte(" thought\r"))
		w.Output([]byte(idlePrompt))
		w.wantTyped("\x1b[200~", brief.Heading, "THE-PROMPT", "\x1b[201~\r")

		w.Output([]byte(idlePrompt))
		w.Flush()
		w.wantTyped()
		if n := strings.Count(w.keys.String(), brief.Heading); n != 1 {
			t.Errorf("%d briefs were typed", n)
		}
		fixture.WantText(t, fixture.ReadFile(t, w.run.Journal().Path), `"reset"`, `"session_seen","id":"abc"`, `"briefed"`)
	})
}

func TestScreenIsReadOnlyIfNoHookRuns(t *testing.T) {
	for hookRuns, typed := range map[bool]string{true: "!" + brief.Heading, false: brief.Heading} {
		withWatcher(t, "claude", func(w *watcherTest) {
			if hookRuns {
				time.Sleep(firstHookTimeout / 2)
				w.recordHook()
			}
			w.Output([]byte(compacted + idlePrompt))
			w.wantTyped(typed)
		})
	}
}

func TestTapWithNoReaderStaysBoundedAndKeepsThePasteMode(t *testing.T) {
	tap := &Tap{}
	tap.Output([]byte("start\x1b[?2004h"))
	for range 3 * maxQueued >> 15 {
		tap.Output(bytes.Repeat([]byte("x"), 1<<15))
	}
	if first, _ := tap.next(); tap.queuedBytes > maxQueued || string(first.output) != "\x1b[?2004h" {
		t.Errorf("it holds %d bytes, and begins with %.20q", tap.queuedBytes, first.output)
	}
}
