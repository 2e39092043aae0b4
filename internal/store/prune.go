package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/self"
)

const (
	// abandonedAfter is the age at which we assume that the creator of an unfinished file is gone.
	abandonedAfter = time.Hour
	pruneInterval  = 24 * time.Hour
)

// Retention says how many runs to keep, and for how long after their last event. Zero means no limit.
type Retention struct {
	Runs    int
	For     time.Duration
	Nothing bool // keep only what is in use
}

func (r Retention) keeps(newer int, age time.Duration) bool {
	tooMany, tooOld := r.Runs != 0 && newer >= r.Runs, r.For != 0 && age > r.For
	return !r.Nothing && !tooMany && !tooOld
}

// Pruned is what was removed, or would be.
type Pruned struct {
	Runs      []string `json:"runs"`
	Busy      []string `json:"busy"`   // runs that are due, but are live or have a process running
	Leftovers []string `json:"debris"` // stale launches, temporary files and copies of other builds
	// LostWork has those of Runs whose checkpoints have work that vanished and was not restored.
	LostWork []string `json:"lost_work,omitempty"`
	Bytes    int64    `json:"bytes"`
	DryRun   bool     `json:"dry_run"`
}

// PruneDaily prunes, unless that was done in the last day. It ignores errors; `reanchor prune` shows them.
func (s StateDir) PruneDaily(keepRuns int, keepFor time.Duration) {
	stamp := s.pruneStamp()
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() < pruneInterval {
		return
	}
	_ = os.WriteFile(stamp, []byte("\n"), 0o600) // If the disk is full, pruning is needed all the more.
	_, _ = s.Prune(Retention{Runs: keepRuns, For: keepFor}, false)
}

// Prune removes the runs that are not to be kept, and what crashes left behind. It continues after an error.
func (s StateDir) Prune(keep Retention, dryRun bool) (Pruned, error) {
	p := pruner{Pruned: Pruned{Runs: []string{}, Busy: []string{}, Leftovers: []string{}, DryRun: dryRun}}
	entries, err := s.List()
	if err != nil {
		return p.Pruned, err
	}
	markers, err := procs.VariableValues(LaunchVariable)
	if err != nil {
		return p.Pruned, fmt.Errorf("cannot tell which runs still have processes: %w", err)
	}
	for _, dir := range markers {
		p.launchesInUse = append(p.launchesInUse, OpenLaunch(dir).ID())
	}
	// A journal that we cannot read may be a newer release's, or not a journal at all.
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !isID(e.ID()) || e.Current.Launch == "" })
	for i, entry := range entries {
		removed := false
		if !keep.keeps(i, time.Since(entry.Updated)) {
			removed = p.removeRun(entry)
		}
		if !removed {
			p.removeTempSnapshots(entry.Run)
		}
	}
	var keptBuilds []string
	for _, dir := range idDirs(s.launchesDir(), "") {
		if launch := (Launch{dir}); launch.isKept() {
			program, _ := os.Readlink(launch.keptLink()) // It was there a moment ago.
			keptBuilds = append(keptBuilds, filepath.Dir(program))
		} else if p.isStale(launch) {
			p.removeLeftover(dir)
		}
	}
	for _, dir := range idDirs(s.runsDir(), "") {
		if isEmpty(dir) && isAbandoned(dir) {
			p.removeLeftover(dir)
		}
	}
	for _, dir := range idDirs(s.Dir, prunedPrefix) {
		p.removeLeftover(dir)
	}
	self.EachUnused(func(dir string) {
		if !slices.Contains(keptBuilds, dir) {
			p.removeLeftover(dir)
		}
	})
	p.removeOldDigests(s, keep.Nothing)
	freed, err := s.SweepCheckpoints(dryRun, p.Runs...)
	p.Bytes += freed
	return p.Pruned, errors.Join(p.err, err)
}

// SweepCheckpoints removes the saved files that no run refers to, apart from the runs that are to go.
func (s StateDir) SweepCheckpoints(dryRun bool, goneRuns ...string) (freed int64, err error) {
	return s.Checkpoints().Sweep(func() (indexes []string, err error) {
		dirs, err := os.ReadDir(s.runsDir())
		for _, dir := range dirs {
			if dir.IsDir() && !slices.Contains(goneRuns, dir.Name()) {
				indexes = append(indexes, Run{filepath.Join(s.runsDir(), dir.Name())}.CheckpointIndex())
			}
		}
		return indexes, err
	}, dryRun)
}

// removeOldDigests removes the caches that have not been written for a long time, since their worktrees may be gone.
func (p *pruner) removeOldDigests(s StateDir, all bool) {
	const keptFor = 30 * 24 * time.Hour
	files, _ := os.ReadDir(s.digestsDir()) // What cannot be listed is not removed.
	for _, file := range files {
		if info, err := file.Info(); err == nil && (all || time.Since(info.ModTime()) > keptFor) {
			p.removeLeftover(filepath.Join(s.digestsDir(), file.Name()))
		}
	}
}

type pruner struct {
	Pruned
	launchesInUse []string // those that some process names in its environment
	err           error
}

// removeRun removes a run unless it is in use.
func (p *pruner) removeRun(e Entry) (removed bool) {
	bytes := diskUsage(e.dir)
	index, _ := checkpointstore.ReadIndex(e.CheckpointIndex()) // A damaged one goes with its run.
	var err error
	switch {
	case p.inUse(e):
	case p.DryRun:
		removed = true
	default:
		_, err = e.Claim(func() error {
			current, err := e.Run.Current()
			if err != nil || current.Launch != e.Current.Launch {
				return err // It was resumed meanwhile.
			}
			removed = true
			return e.Remove()
		})
		removed = removed && err == nil
	}
	switch {
	case errors.Is(err, fs.ErrNotExist): // Another prune was first.
	case err != nil:
		p.err = errors.Join(p.err, fmt.Errorf("cannot remove run %s: %w", e.ID(), err))
	case removed:
		p.Runs, p.Bytes = append(p.Runs, e.ID()), p.Bytes+bytes
		if slices.ContainsFunc(index.Losses, func(l checkpointstore.Loss) bool { return l.Commit == "" && l.Stash == "" }) {
			p.LostWork = append(p.LostWork, e.ID())
		}
	default:
		p.Busy = append(p.Busy, e.ID())
	}
	return removed
}

func (p *pruner) inUse(e Entry) bool {
	s, err := e.State()
	if err != nil || e.Live(&s.Current) {
		return true
	}
	return slices.ContainsFunc(append(s.Processes, s.Host, s.AgentProcess), procs.Alive) ||
		slices.ContainsFunc(s.LaunchIDs, func(id string) bool { return slices.Contains(p.launchesInUse, id) })
}

func (p *pruner) isStale(l Launch) bool {
	if l.Locked() || slices.Contains(p.launchesInUse, l.ID()) {
		return false
	}
	run, err := l.Run()
	if err != nil {
		return isEmpty(l.Dir) && isAbandoned(l.Dir)
	}
	if slices.Contains(p.Runs, run.ID()) {
		return true
	}
	current, err := run.Current()
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) && isAbandoned(l.Dir)
	}
	replaced := current.Launch != l.ID()
	return isAbandoned(l.Dir) && (replaced || !procs.Alive(current.Starter) && !procs.Alive(current.Host))
}

// removeTempSnapshots removes the files journal.jsonl.NAME.PID that were never renamed into place.
func (p *pruner) removeTempSnapshots(run Run) {
	files, _ := os.ReadDir(run.dir) // What cannot be listed is not removed.
	for _, file := range files {
		rest, found := strings.CutPrefix(file.Name(), journalName+".")
		_, pid, _ := strings.Cut(rest, ".")
		isTemp := found && pid != "" && strings.Trim(pid, "0123456789") == ""
		path := filepath.Join(run.dir, file.Name())
		if isTemp && file.Type().IsRegular() && isAbandoned(path) {
			p.removeLeftover(path)
		}
	}
}

func (p *pruner) removeLeftover(path string) {
	bytes := diskUsage(path)
	if !p.DryRun {
		if err := os.RemoveAll(path); err != nil {
			p.err = errors.Join(p.err, fmt.Errorf("cannot clean up: %w", err))
			return
		}
	}
	p.Leftovers, p.Bytes = append(p.Leftovers, path), p.Bytes+bytes
}

// idDirs lists the directories in dir whose name is prefix and an ID. It skips symbolic links.
func idDirs(dir, prefix string) (paths []string) {
	files, _ := os.ReadDir(dir) // What cannot be listed is not removed.
	for _, file := range files {
		if id, found := strings.CutPrefix(file.Name(), prefix); found && isID(id) && file.IsDir() {
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	return paths
}

// isID also accepts the longer ID of a SessionLaunch.
func isID(name string) bool {
	return (len(name) == 8 || len(name) == 16) && strings.Trim(name, "0123456789abcdef") == ""
}

func isEmpty(dir string) bool {
	files, err := os.ReadDir(dir)
	return err == nil && len(files) == 0
}

func isAbandoned(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > abandonedAfter
}

func diskUsage(path string) (bytes int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
