package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"reanchor/internal/store/journal"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/procs"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

// PollInterval is how often we check something that cannot notify us of a change.
const PollInterval = 50 * time.Millisecond

// Run is one supervised job, across every launch of its agent.
type Run struct{ dir string }

func (r Run) ID() string { return filepath.Base(r.dir) }

func (r Run) Store() StateDir { return StateDir{filepath.Dir(filepath.Dir(r.dir))} }

func (r Run) Launch(id string) Launch { return Launch{filepath.Join(r.Store().launchesDir(), id)} }

func (r Run) Journal() journal.Journal { return journal.Journal{Path: r.journalFile()} }

func (r Run) Record(events ...protocol.Event) error { return r.Journal().Append(events...) }

// Current is cheap enough for every hook, unlike State.
func (r Run) Current() (*state.Current, error) {
	var whole state.State
	return journal.FoldPart(r.Journal(), currentSnapshot, journal.Whole[state.Current]{Name: stateSnapshot, Value: &whole, Part: &whole.Current})
}

func (r Run) State() (*state.State, error) {
	return journal.Fold[state.State](r.Journal(), stateSnapshot)
}

// Live reports whether a host is supervising the run. While a launch moves from one run to another, both are
// live.
func (r Run) Live(current *state.Current) bool {
	unended := current.Launch != "" && current.Exit == nil
	return unended && (r.Launch(current.Launch).Locked() || procs.Alive(current.Starter))
}

// Claim calls take if no host has the run. Of several concurrent claims only one succeeds, provided that take
// makes the run live.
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

// Remove deletes the run. It renames it first, so that nobody finds or writes to a half-deleted run.
func (r Run) Remove() error {
	r.RemoveEmptyScratch()
	trash := filepath.Join(r.Store().Dir, prunedPrefix+r.ID())
	if err := os.Rename(r.dir, trash); err != nil {
		return err
	}
	return os.RemoveAll(trash)
}

// Over reports whether the run is no longer live. If it is over and has no Exit, its host died. It waits for
// the closing lines of an ended run's output.
func (r Run) Over() (current *state.Current, over bool, err error) {
	before, err := r.Current()
	current = before
	if err == nil && before.Exit == nil {
		if r.Live(before) {
			return before, false, nil
		}
		current, err = r.Current() // The host may have recorded its end since the first read.
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("run %s no longer exists: it was pruned, or merged into the run whose conversation it resumed; see `reanchor list`", r.ID())
	}
	over = err == nil && current.Launch == before.Launch
	if over && current.Exit != nil {
		r.Launch(current.Launch).awaitLogging()
	}
	return current, over, err
}

// Await returns once the run is over. It follows a launch that joins another run.
func (r Run) Await() (*state.Current, error) {
	for {
		current, over, err := r.Over()
		if over || err != nil {
			joined, findErr := r.Store().named(r.ID())
			if findErr != nil || joined == r {
				return current, err
			}
			r = joined
			continue
		}
		// Until the host has the lock, only the starter keeps the run live.
		waited := r.Launch(current.Launch).awaitRelease()
		if !waited {
			time.Sleep(PollInterval)
		}
	}
}

// RecordEnd ends a launch whose host cannot, unless it has already ended or a later launch has begun.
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

// Follow calls catchUp repeatedly, for the last time after the run is over.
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

// OutputReader reads a run's captured output, across rotations.
type OutputReader struct {
	run  Run
	file *os.File
}

// ReadOutput starts at the oldest output that is kept.
func (r Run) ReadOutput() *OutputReader { return &OutputReader{run: r} }

// Found reports whether there has been any file to read.
func (o *OutputReader) Found() bool { return o.file != nil }

func (o *OutputReader) Close() { _ = o.file.Close() }

// CatchUp copies the output written since the last call.
func (o *OutputReader) CatchUp(to io.Writer) error {
	// Open the newest first. A rotation in between then shows one file twice, instead of hiding one.
	var files []*os.File
	for _, path := range []string{o.run.OutputLog(), o.run.OlderOutputLog()} {
		file, err := textfile.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot read the run's output: %w", err)
		}
		defer func() {
			if file != o.file {
				file.Close()
			}
		}()
		files = append(files, file)
	}
	files = slices.CompactFunc(files, sameFile)
	if o.file != nil {
		if i := slices.IndexFunc(files, func(file *os.File) bool { return sameFile(file, o.file) }); i >= 0 {
			files = files[:i]
		}
		files = append(files, o.file)
	}
	for _, file := range slices.Backward(files) {
		if file != o.file {
			o.Close()
			o.file = file
		}
		if _, err := io.Copy(to, file); err != nil {
			return fmt.Errorf("cannot copy the run's output: %w", err)
		}
	}
	return nil
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
