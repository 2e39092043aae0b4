package storetest

import (
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/testkit/fixture"
)

// NewLaunch creates a run and a launch of it in a temporary state directory.
func NewLaunch(t *testing.T) (store.Launch, store.Run) {
	t.Helper()
	stateDir := store.StateDir{Dir: t.TempDir()}
	run, err := stateDir.NewRun()
	fixture.Must(t, err)
	launch, err := stateDir.NewLaunch(run)
	fixture.Must(t, err)
	return launch, run
}
