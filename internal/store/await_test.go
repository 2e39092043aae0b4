package store

import (
	"testing"

	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestNeitherRunLooksLostWhileALaunchMoves(t *testing.T) {
	stateDir := StateDir{fixture.Dir(t)}
	joined, _ := endedRun(t, stateDir, day)
	first, err := stateDir.NewRun()
	fixture.Must(t, err)
	launch, err := stateDir.NewLaunch(first)
	fixture.Must(t, err)
	release, err := launch.Lock()
	fixture.Must(t, err)
	launched := protocol.Event{Kind: protocol.Launched, Launch: &protocol.Launch{ID: launch.ID(), Run: first.ID()}}
	fixture.Must(t, first.Record(launched))

	wantLive := func(step string, runs ...Run) {
		named, err := stateDir.named(first.ID())
		fixture.Must(t, err)
		for _, run := range append(runs, named) {
			if _, over, err := run.Over(); over || err != nil {
				t.Errorf("after %s, run %s is over: %t, with the error %v", step, run.ID(), over, err)
			}
		}
	}
	fixture.Must(t, joined.Record(launched))
	wantLive("the record in the joined run", first, joined)
	fixture.Must(t, launch.Bind(joined))
	wantLive("the change of the link", first, joined)
	fixture.Must(t, first.Remove())
	wantLive("the removal of the first run", joined)

	fixture.Must(t, launch.Record(protocol.Event{Kind: protocol.Ended, Exit: new(3)}))
	release()
	if now, err := first.Await(); err != nil || now.Exit == nil || *now.Exit != 3 {
		t.Errorf("the wait for the first run gave %+v, %v; want the joined run's status", now, err)
	}
}
