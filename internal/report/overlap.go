package report

import (
	"context"
	"slices"
	"time"

	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// overlapWindow is how far apart two runs may have been active. Work that is older has usually been merged or dropped.
const overlapWindow = 24 * time.Hour

// Overlap names the files that another run has changed too, in another worktree of the same repository.
type Overlap struct {
	Run      string   `json:"run"` // the other one
	Name     string   `json:"name,omitempty"`
	Worktree string   `json:"worktree"`
	Files    []string `json:"files"`
}

// isNear reports whether two runs were active within overlapWindow of each other.
func isNear(a, b Summary) bool {
	endsLongBefore := func(first, second Summary) bool {
		return !first.Live() && second.Began.Sub(first.Updated) > overlapWindow
	}
	return !endsLongBefore(a, b) && !endsLongBefore(b, a)
}

// changeSet is the work of one run in one worktree.
type changeSet struct {
	row *Row
	*protocol.Changes
}

type fileInRepo struct{ repo, path string }

type commitPair struct{ repo, from, to string }

// overlapFinder compares a run with others, without looking at every pair of them.
type overlapFinder struct {
	changedBy map[fileInRepo][]changeSet
	// differences has the files that differ between two commits, as far as git has been asked.
	differences map[commitPair]map[string]bool
	// deadline is when git is no longer asked.
	deadline time.Time
}

func newOverlapFinder(rows []Row, timeForGit time.Duration) overlapFinder {
	finder := overlapFinder{map[fileInRepo][]changeSet{}, map[commitPair]map[string]bool{}, time.Now().Add(timeForGit)}
	for i, row := range rows {
		for j, changes := range row.changes {
			for _, path := range changes.Files {
				file := fileInRepo{changes.Repo, path}
				finder.changedBy[file] = append(finder.changedBy[file], changeSet{&rows[i], &row.changes[j]})
			}
		}
	}
	return finder
}

func (o overlapFinder) overlapsOf(row *Row) (all []Overlap) {
	position := map[changeSet]int{}
	for i, changes := range row.changes {
		for _, path := range slices.Sorted(slices.Values(changes.Files)) {
			for _, theirs := range o.changedBy[fileInRepo{changes.Repo, path}] {
				if !o.overlapsIn(path, changeSet{row, &row.changes[i]}, theirs) {
					continue
				}
				if _, isListed := position[theirs]; !isListed {
					position[theirs], all = len(all), append(all, Overlap{Run: theirs.row.ID, Name: theirs.row.Name, Worktree: theirs.Root})
				}
				all[position[theirs]].Files = append(all[position[theirs]].Files, path)
			}
		}
	}
	return all
}

// overlapsIn reports whether it is worth a warning that both have changed a file.
func (o overlapFinder) overlapsIn(path string, a, b changeSet) bool {
	if a.Repo == "" || a.Root == b.Root || a.row.ID == b.row.ID || !isNear(a.row.Summary, b.row.Summary) {
		return false
	}
	if a.Base == b.Base || !endedBefore(a.row, b.row) && !endedBefore(b.row, a.row) {
		return true
	}
	// If the later run began with a newer version, that is taken to have the earlier run's work. After a squash or a
	// rebase, no commit would say so.
	return !o.filesBetween(commitPair{a.Repo, min(a.Base, b.Base), max(a.Base, b.Base)})[path]
}

func (o overlapFinder) filesBetween(pair commitPair) map[string]bool {
	files, isKnown := o.differences[pair]
	if isKnown || time.Now().After(o.deadline) {
		return files
	}
	ctx, cancel := context.WithDeadline(context.Background(), o.deadline)
	defer cancel()
	paths, _ := git.Objects(pair.repo).FilesBetween(ctx, pair.from, pair.to) // Without an answer, the warning stands.
	files = make(map[string]bool, len(paths))
	for _, path := range paths {
		files[path] = true
	}
	o.differences[pair] = files
	return files
}

func endedBefore(first, second *Row) bool {
	return !first.Live() && !first.endedAt.After(second.Began)
}

// overlapsOfRun compares a run with the others in its state directory.
func overlapsOfRun(run probe.Run, f Final) []Overlap {
	row := Row{Summary: f.Run, endedAt: endOf(&run.State.Current), changes: f.changes}
	if judged := run.State.Judged; judged != nil {
		row.changes = judged.Changes
	} else if !f.Run.Live() {
		row.changes = changesInJournal(run.State) // The worktree may have later work by now.
	}
	if len(row.changes) == 0 {
		return nil
	}
	entries, _ := run.Run.Store().List() // The report is worth having without the warning.
	var others []Row
	for _, e := range entries {
		if e.ID() != row.ID && isNear(f.Run, Summarize(e)) {
			others = append(others, rowOf(e))
		}
	}
	inParallel(len(others), func(i int) {
		if others[i].Live() && others[i].isInAnotherWorktreeOf(row.changes) {
			others[i].probeChanges()
		}
	})
	return newOverlapFinder(others, probe.Timeout).overlapsOf(&row)
}

func (r Row) isInAnotherWorktreeOf(changes []protocol.Changes) bool {
	repo, err := git.Find(r.Dir)
	return err == nil && slices.ContainsFunc(changes, func(c protocol.Changes) bool { return c.Repo == repo.CommonDir && c.Root != repo.Root })
}

// probeChanges asks git what a live run has changed, because its journal may lack what a command wrote and committed.
func (r *Row) probeChanges() {
	if run, err := probe.OfRun(r.run); err == nil {
		r.changes = FinalOf(run).changes
	}
}

func (o Overlap) someFiles(most int) string { return text.Some(o.Files, len(o.Files), most) }

func overlapLines(overlaps []Overlap) (lines []line) {
	const maxNamed = 12
	for _, o := range overlaps {
		lines = slices.Concat(lines, single("run "+runTitle(o.Run, o.Name)+", in "+o.Worktree+", also changed:"), indent(single(o.someFiles(maxNamed))))
	}
	return lines
}
