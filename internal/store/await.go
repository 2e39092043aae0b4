package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/protocol"
)

// PollInterval is how often we look at what gives no sign when it changes.
const PollInterval = 50 * time.Millisecond

// Over says whether the run is no longer live. If so and now has no Exit, its host was lost.
func (r Run) Over() (now *state.Current, over bool, err error) {
	before, err := r.Current()
	now = before
	if err == nil && before.Exit == nil {
		if r.Live(before) {
			return before, false, nil
		}
		now, err = r.Current() // The host may have ended in good order since the first look.
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("run %s is gone: it was pruned, or joined the run whose conversation it resumed; see `reanchor list`", r.ID())
	}
	return now, err == nil && now.Launch == before.Launch, err
}

// Await returns once the run is over.
func (r Run) Await() (*state.Current, error) {
	for {
		now, over, err := r.Over()
		if over || err != nil {
			if joined, failed := r.Store().named(r.ID()); failed == nil && joined != r {
				r = joined
				continue
			}
			return now, err
		}
		// Until the host has the lock, only the starter keeps the run live.
		if launch := r.Launch(now.Launch); !launch.Locked() || launch.awaitRelease() != nil {
			time.Sleep(PollInterval)
		}
	}
}

func (l Launch) awaitRelease() error {
	lock := flock.New(l.hostLock(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	return lock.RLock()
}

// RecordEnd records the end of a launch for a host that cannot, unless it has one or a later launch has begun.
func (r Run) RecordEnd(launch string, ended protocol.Event) error {
	unlock, err := fsutil.Lock(r.claimLock(), 5*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := r.Current()
	if err != nil || now.Launch != launch || now.Exit != nil {
		return err
	}
	return r.Record(ended)
}
