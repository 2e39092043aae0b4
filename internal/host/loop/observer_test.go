package loop

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"reanchor/internal/agent/claude"
	"reanchor/internal/host/policy"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/protocol"
)

func TestEventsAreReadAcrossAClockJump(t *testing.T) {
	for _, jump := range []time.Duration{-time.Hour, time.Hour} {
		files, run := storetest.NewLaunch(t)
		now := policy.Clock{Wall: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
		o := newObserver(&launch{System: System{Clock: func() policy.Clock { return now }}, files: files, launcher: claude.Adapter{}})
		o.policy.Started(now, false, true)
		path := filepath.Join(t.TempDir(), "transcript")
		fixture.Must(t, run.Record(
			protocol.Event{Kind: protocol.TurnEnded, Session: "s", Time: now.Wall.Add(time.Minute)}, // an earlier launch's
			protocol.Event{Kind: protocol.Launched, Launch: &protocol.Launch{ID: files.ID()}, Time: now.Wall},
			protocol.Event{Kind: protocol.SessionStarted, Session: "s", Path: path, Time: now.Wall},
			protocol.Event{Kind: protocol.Prompted, Session: "s", Time: now.Wall}))

		now.Wall, now.Elapsed = now.Wall.Add(time.Minute+jump), time.Minute
		fixture.Must(t, run.Record(protocol.Event{Kind: protocol.CommandStarted, Session: "s", Time: now.Wall.Add(-time.Second)}))
		fixture.Write(t, path, fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"id":"a","usage":{"output_tokens":5}}}`+"\n", now.Wall.Format(time.RFC3339)))
		_, setBack := o.readClock()
		news, _ := o.feed.read(now.Wall, setBack)
		var kinds []protocol.Kind
		for _, e := range news {
			kinds = append(kinds, e.Kind)
			o.policy.Apply(e.Event)
		}
		if got, want := fmt.Sprint(kinds), "[launched session_started prompted command_started measured]"; got != want {
			t.Errorf("after a jump of %s the feed returned %s, want %s", jump, got, want)
		}
		if !o.policy.IsNewFailure(protocol.Event{Kind: protocol.Failed, Time: now.Wall}) {
			t.Errorf("after a jump of %s a failure is taken for an earlier turn's", jump)
		}
	}
}
