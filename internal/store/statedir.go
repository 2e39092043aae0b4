package store

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
)

var ErrNone = errors.New("no run")

type StateDir struct{ Dir string }

func DefaultStateDir() (StateDir, error) {
	if dir := os.Getenv(StateDirVariable); dir != "" {
		dir, err := fsutil.ExpandHome(dir)
		if err != nil || text.HasAnyPrefix(dir, "~", "$") {
			return StateDir{}, fmt.Errorf("%s is %q, which cannot be expanded; give the full path", StateDirVariable, dir)
		}
		dir, err = filepath.Abs(dir)
		return StateDir{dir}, err
	}
	home, err := fsutil.StateHome()
	if err != nil {
		return StateDir{}, fmt.Errorf("cannot find a state directory: %w; set REANCHOR_STATE_DIR", err)
	}
	return StateDir{filepath.Join(home, "reanchor")}, nil
}

func (s StateDir) NewRun() (Run, error) {
	dir, err := makeUnique(s.runsDir())
	return Run{dir}, err
}

func (s StateDir) NewLaunch(run Run) (Launch, error) {
	dir, err := makeUnique(s.launchesDir())
	if err != nil {
		return Launch{}, err
	}
	return Launch{dir}, Launch{dir}.Bind(run)
}

func makeUnique(parent string) (string, error) {
	err := os.MkdirAll(parent, 0o700)
	for err == nil {
		var id [4]byte
		_, _ = rand.Read(id[:]) // It never fails.
		dir := filepath.Join(parent, hex.EncodeToString(id[:]))
		err = os.Mkdir(dir, 0o700)
		if err == nil {
			return dir, nil
		}
		if errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	return "", writeError(err)
}

func writeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write in the state directory: %w", err)
}

// Entry is a run and its current state, or the error from reading that.
type Entry struct {
	Run
	*state.Current
	Err error
}

// List returns every run, the most recently active first.
func (s StateDir) List() ([]Entry, error) {
	dirs, err := os.ReadDir(s.runsDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the runs: %w", err)
	}
	dirs = slices.DeleteFunc(dirs, func(dir fs.DirEntry) bool { return !dir.IsDir() })
	entries := make([]Entry, len(dirs))
	_ = fsutil.InParallel(len(dirs), func(i int) { // readEntry recovers from a panic itself.
		entries[i] = readEntry(Run{filepath.Join(s.runsDir(), dirs[i].Name())})
	})
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return errors.Is(e.Err, fs.ErrNotExist) })
	slices.SortFunc(entries, newestFirst)
	return entries, nil
}

func newestFirst(a, b Entry) int { return b.Updated.Compare(a.Updated) }

func readEntry(run Run) (entry Entry) {
	defer func() {
		// One run that cannot be read must not hide the others.
		if cause := recover(); cause != nil {
			entry = Entry{run, &state.Current{}, fmt.Errorf("internal error: %v", cause)}
		}
	}()
	current, err := run.Current()
	if err != nil {
		current = &state.Current{}
	}
	return Entry{run, current, err}
}

// LiveRuns returns the runs that have a host. It lists only the launches, which are few.
func (s StateDir) LiveRuns() (live []Entry) {
	dirs, _ := os.ReadDir(s.launchesDir())
	for _, dir := range dirs {
		run, err := Launch{filepath.Join(s.launchesDir(), dir.Name())}.Run()
		if err != nil {
			continue
		}
		current, err := run.Current()
		if err == nil && current.Launch == dir.Name() && run.Live(current) {
			live = append(live, Entry{Run: run, Current: current})
		}
	}
	return live
}

// Latest returns the most recently active run that matches.
func (s StateDir) Latest(match func(Entry) bool) (Entry, error) {
	entries, err := s.List()
	if i := slices.IndexFunc(entries, match); i >= 0 {
		return entries[i], nil
	}
	return Entry{}, cmp.Or(err, ErrNone)
}

// named finds a run by its ID, its name, or the start of its ID.
func (s StateDir) named(name string) (Run, error) {
	// Try the ID first. A list that is read while a launch moves may have it under neither run.
	if run := (Run{filepath.Join(s.runsDir(), name)}); isID(name) {
		if _, err := os.Stat(run.Journal().Path); err == nil {
			return run, nil
		}
	}
	entries, err := s.List()
	if err != nil {
		return Run{}, err
	}
	var matches []Run
	for _, entry := range entries {
		if entry.ID() == name || entry.Name == name {
			return entry.Run, nil
		}
		if strings.HasPrefix(entry.ID(), name) {
			matches = append(matches, entry.Run)
		}
	}
	switch len(matches) {
	case 0:
		if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Alias == name }); i >= 0 {
			return entries[i].Run, nil
		}
		return Run{}, fmt.Errorf("%w is named %q; `reanchor list` shows the runs", ErrNone, name)
	case 1:
		return matches[0], nil
	}
	return Run{}, fmt.Errorf("%d runs begin with %q; give more of the id", len(matches), name)
}

// SessionLaunch returns the launch of a session without a host, whose hooks know only the session's ID.
func (s StateDir) SessionLaunch(agent, session string) Launch {
	return Launch{filepath.Join(s.launchesDir(), text.Digest(agent + " " + session)[:16])}
}

// unreadableRunHint names a run that could not be read, and may be the one that was meant.
func (s StateDir) unreadableRunHint() string {
	if entry, err := s.Latest(func(e Entry) bool { return e.Err != nil }); err == nil {
		return fmt.Sprintf(" (run %s was skipped: %v)", entry.ID(), entry.Err)
	}
	return ""
}
