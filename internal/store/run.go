package store

import (
	"errors"
	"fmt"
	"io/fs"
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
func (r Run) Live(current *state.Current) bool {
	return current.Launch != "" && current.Exit == nil && (r.Launch(current.Launch).Locked() || procs.Alive(current.Starter))
}

// Claim runs take if no host has the run. Of several claims at once, only one succeeds, provided
// that take makes the run live.
func (r Run) Claim(take func() error) (claimed bool, err error) {
	unlock, err := fsutil.Lock(r.claimLock(), 5*time.Second)
	if err != nil {
		return false, err
	}
	defer unlock()
	current, err := r.Current()
	if err != nil || r.Live(current) {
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

// PollInterval is how often we look at what gives no sign when it changes.
const PollInterval = 50 * time.Millisecond

// Over says whether the run is no longer live. If so and now has no Exit, its host was lost.
func (r Run) Over() (current *state.Current, over bool, err error) {
	before, err := r.Current()
	current = before
	if err == nil && before.Exit == nil {
		if r.Live(before) {
			return before, false, nil
		}
		current, err = r.Current() // The host may have ended in good order since the first look.
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("run %s is gone: it was pruned, or joined the run whose conversation it resumed; see `reanchor list`", r.ID())
	}
	return current, err == nil && current.Launch == before.Launch, err
}

// Await returns once the run is over.
func (r Run) Await() (*state.Current, error) {
	for {
		current, over, err := r.Over()
		if over || err != nil {
			if joined, failed := r.Store().named(r.ID()); failed == nil && joined != r {
				r = joined
				continue
			}
			return current, err
		}
		// Until the host has the lock, only the starter keeps the run live.
		if launch := r.Launch(current.Launch); !launch.Locked() || launch.awaitRelease() != nil {
			time.Sleep(PollInterval)
		}
	}
}

// RecordEnd records the end of a launch for a host that cannot, unless it has one or a later launch has begun.
func (r Run) RecordEnd(launch string, ended protocol.Event) error {
	unlock, err := fsutil.Lock(r.claimLock(), 5*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	current, err := r.Current()
	if err != nil || current.Launch != launch || current.Exit != nil {
		return err
	}
	return r.Record(ended)
}

// Follow calls catchUp again and again, for the last time once the run is over.
func (r Run) Follow(catchUp func() error) error {
	for ; ; time.Sleep(2 * PollInterval) {
		_, over, err := r.Over()
		if err == nil {
			err = catchUp()
		}
		if over || err != nil {
			return err
		}
	}
}
