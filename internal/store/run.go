package store

import (
	"os"
	"path/filepath"
	"time"

	"reanchor/internal/store/journal"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// Run is one supervised job, across every launch of its agent.
type Run struct{ dir string }

// ID is the run's id.
func (r Run) ID() string { return filepath.Base(r.dir) }

// File is the path of one of the run's files.
//
// Deprecated: use a method of files.go.
func (r Run) File(name string) string { return filepath.Join(r.dir, name) }

// Store is the state directory that holds the run.
func (r Run) Store() StateDir { return StateDir{filepath.Dir(filepath.Dir(r.dir))} }

// Launch is the run's launch with that id.
func (r Run) Launch(id string) Launch { return Launch{filepath.Join(r.Store().launchesDir(), id)} }

// Journal is the run's record.
func (r Run) Journal() journal.Journal { return journal.Journal{Path: r.journalFile()} }

// Record appends to the journal.
func (r Run) Record(events ...protocol.Event) error { return r.Journal().Append(events...) }

// Current is where the run stands. It is cheap enough for every hook.
func (r Run) Current() (*state.Current, error) {
	return journal.Fold[state.Current](r.Journal(), currentSnapshot)
}

// State is all that is known of the run.
func (r Run) State() (*state.State, error) {
	return journal.Fold[state.State](r.Journal(), stateSnapshot)
}

// Live says whether a host is supervising the run. A launch moves between runs in several steps,
// and meanwhile both are live: neither has lost its host.
func (r Run) Live(now *state.Current) bool {
	return now.Launch != "" && now.Exit == nil && (r.Launch(now.Launch).Locked() || procs.Alive(now.Starter))
}

// Claim runs take if no host has the run. Of several claims at once, only one succeeds, provided
// that take makes the run live.
func (r Run) Claim(take func() error) (claimed bool, err error) {
	unlock, err := fsutil.Lock(r.claimLock(), 5*time.Second)
	if err != nil {
		return false, err
	}
	defer unlock()
	now, err := r.Current()
	if err != nil || r.Live(now) {
		return false, err
	}
	return true, take()
}

// Remove deletes the run. It goes in one step, so that nobody finds a part of it or writes into it.
func (r Run) Remove() error {
	trash := filepath.Join(r.Store().Dir, prunedPrefix+r.ID())
	if err := os.Rename(r.dir, trash); err != nil {
		return err
	}
	return os.RemoveAll(trash)
}
