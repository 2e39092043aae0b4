package checkpoint

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
)

// ErrNotCovered means that no checkpoint has the worktree.
var ErrNotCovered = errors.New("no checkpoint has this worktree")

// Change is a file that is no longer as it was at some moment.
type Change struct {
	Path string
	// ByRun is false if someone else made the last change, and EverByRun if they made all of them.
	ByRun, EverByRun bool
	// Before has the file as it was then, or as someone else has left it since. Checkpoint is the number of
	// Before's checkpoint, or 0 if it stands for a commit.
	Before     checkpointstore.Tree
	Checkpoint int
	IsNew      bool // Before has no such file
	// InHead is set if a commit has changed the file since then. OnlyInHead is set if the disk has it as Before does.
	InHead, OnlyInHead bool
}

// moment is one worktree at one checkpoint.
type moment struct {
	checkpointstore.Checkpoint
	tree checkpointstore.Tree
}

// momentsSince returns the worktree as it was at a time, and then at each later checkpoint.
func momentsSince(index checkpointstore.Index, s *state.State, root string, since time.Time) (moments []moment) {
	for _, c := range index.Checkpoints {
		tree := c.Tree(root)
		if tree.Root == "" {
			continue
		}
		// A checkpoint that was taken before the agent's next call is as good as one from that time.
		if !c.Time.After(since) || len(moments) > 0 && !s.MayHaveWorked(since, c.Time, nil) {
			moments = nil
		} else if found := s.Repository(root); len(moments) == 0 && found.Root != "" && found.Digest == "" && len(found.Dirty) == 0 {
			// The run had changed the worktree before its first checkpoint, and it was clean until then.
			moments = append(moments, moment{tree: checkpointstore.Tree{Root: root, CommonDir: tree.CommonDir, Head: found.Head}})
		}
		moments = append(moments, moment{c, tree})
	}
	return moments
}

// ChangesSince compares the chosen files of a worktree with what they were at a time. What came in by a pull, a merge
// or a switch of branches is no change.
func (r Run) ChangesSince(ctx context.Context, root string, since time.Time, isChosen func(path string) bool) ([]Change, error) {
	index, err := r.Index()
	if err != nil {
		return nil, err
	}
	s := r.State()
	moments := momentsSince(index, s, root, since)
	if len(moments) == 0 {
		return nil, ErrNotCovered
	}
	first, err := r.Read(ctx, moments[0].tree)
	if err != nil || first.CommitErr != nil {
		return nil, errors.Join(err, first.CommitErr)
	}
	paths, err := first.Candidates(ctx)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return !isChosen(path) || first.Version(path).Kind != checkpointstore.Tracked && isByProduct(path)
	})
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	h := fileHistories{Run: r, state: s, first: first, moments: moments, since: since}
	return h.changes(ctx, paths)
}

// fileHistories follows some files of one worktree through the checkpoints.
type fileHistories struct {
	Run
	state   *state.State
	first   Contents
	moments []moment
	since   time.Time
}

// fileHistory has the last version of a file that the run did not make, and the blobs of all such versions.
type fileHistory struct {
	reference Version
	at        moment
	accepted  []string
	// changedAt is the time of the latest checkpoint that has a new version. byRun says whether the run may have made it.
	changedAt        time.Time
	byRun, everByRun bool
}

func (h fileHistories) changes(ctx context.Context, paths []string) (changes []Change, err error) {
	repo, head := h.first.Repo, h.first.Dirty.Head.Commit
	inHead := h.first.Committed
	if head != h.first.Head {
		inHead, err = repo.FilesAt(ctx, head)
		if err != nil {
			return nil, err
		}
	}
	onDisk := h.differences(ctx, paths, h.first.Version)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		_, differs := onDisk[path]
		return !differs && inHead[path] == h.first.Committed[path]
	})
	if len(paths) == 0 {
		return nil, nil
	}
	histories, latest, err := h.follow(ctx, paths)
	if err != nil {
		return nil, err
	}
	merged, err := h.mergedIn(ctx, paths)
	fromReference := h.differences(ctx, paths, func(path string) Version { return histories[path].reference })
	fromLatest := h.differences(ctx, paths, latest.Version)
	for _, path := range paths {
		history, blob := histories[path], inHead[path].ID
		c := Change{Path: path, Before: history.at.tree, Checkpoint: history.at.Number, IsNew: history.reference.IsDeleted()}
		c.InHead = blob != h.first.Committed[path].ID && !slices.Contains(history.accepted, blob) && !slices.Contains(merged[path], blob)
		_, differs := fromReference[path]
		_, isDirty := h.first.Dirty.Find(path)
		_, differsFromFirst := onDisk[path]
		switch {
		case !isDirty && slices.Contains(merged[path], blob):
			continue
		case differs:
			// Its time on disk moves when it is touched, and for a deleted file when anything beside it changes.
			_, isNewer := fromLatest[path]
			at := fsutil.LastChange(filepath.Join(h.first.Root, path))
			c.ByRun = history.byRun
			if isNewer || !at.After(history.changedAt) {
				c.ByRun = h.isByRun(path, at.UnixMilli())
			}
		case c.InHead:
			c.ByRun, c.OnlyInHead = true, true
		case !differsFromFirst:
			continue
		}
		c.EverByRun = c.ByRun || history.everByRun
		changes = append(changes, c)
	}
	return changes, err
}

func (h fileHistories) differences(ctx context.Context, paths []string, version func(path string) Version) map[string]Difference {
	versions := make([]Version, len(paths))
	for i, path := range paths {
		versions[i] = version(path)
	}
	found := map[string]Difference{}
	for _, d := range Differences(ctx, h.first.Root, versions) {
		found[d.Then.Path] = d
	}
	return found
}

// follow also returns the files of the latest checkpoint.
func (h fileHistories) follow(ctx context.Context, paths []string) (histories map[string]fileHistory, latest Contents, err error) {
	histories, latest = map[string]fileHistory{}, h.first
	for _, path := range paths {
		histories[path] = fileHistory{reference: h.first.Version(path), at: h.moments[0], accepted: []string{h.first.Version(path).Blob}}
	}
	for i, m := range h.moments[1:] {
		now := latest
		now.Tree = m.tree
		if now.List != latest.List {
			now.Saved, err = h.Store().List(now.List)
		}
		if err != nil {
			return nil, latest, err
		}
		if now.Head != latest.Head {
			now.Committed, now.CommitErr = now.Repo.FilesAt(ctx, now.Head)
		}
		if now.CommitErr != nil {
			continue // A commit that was amended may be gone.
		}
		for _, path := range paths {
			version, history := now.Version(path), histories[path]
			if !isSameVersion(version, latest.Version(path)) {
				history.changedAt, history.byRun = m.Time, h.mayBeByRun(version, h.moments[i].Time, m)
				history.everByRun = history.everByRun || history.byRun
				if !history.byRun {
					history.reference, history.at, history.accepted = version, m, append(history.accepted, version.Blob)
				}
			} else if history.at.Number == 0 && isSameVersion(version, history.reference) {
				history.at = m
			}
			histories[path] = history
		}
		latest = now
	}
	return histories, latest, nil
}

func isSameVersion(a, b Version) bool {
	const executable = 0o100
	return (sameContent(a.File, b.File) || a.Blob != "" && a.Blob == b.Blob) && a.Mode&executable == b.Mode&executable
}

// mayBeByRun judges a version that came after a time. A checkpoint has no time of its own for a clean or a deleted file.
func (h fileHistories) mayBeByRun(version Version, after time.Time, m moment) bool {
	if !version.InGit && !version.IsDeleted() {
		return h.isByRun(version.Path, version.Changed)
	}
	if m.Occasion == AtPrompt || m.Occasion == AtLaunch || m.Occasion == AfterRestore {
		return false
	}
	_, isOwn := h.state.Work.Files[h.first.Root+"/"+version.Path]
	return isOwn || h.state.InCall(after, m.Time)
}

func (h fileHistories) isByRun(path string, changed int64) bool {
	return changed >= h.since.UnixMilli() && changedByRun(h.state, h.first.Root+"/"+path, checkpointstore.File{Changed: changed})
}

// mergedIn returns the blobs of each path in the commits that the run took over from elsewhere. A file that is
// missing there has the blob "".
func (h fileHistories) mergedIn(ctx context.Context, paths []string) (map[string][]string, error) {
	repo, blobs := h.first.Repo, map[string][]string{}
	bases, err := repo.Bases(ctx, h.first.Head, h.first.Dirty.Head.Commit, h.state.Began)
	if err != nil {
		return nil, err
	}
	for _, base := range bases[1:] {
		files, err := repo.FilesAt(ctx, base)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if files[path] != h.first.Committed[path] {
				blobs[path] = append(blobs[path], files[path].ID)
			}
		}
	}
	return blobs, nil
}

// AtStart returns the files of a worktree that were uncommitted at its first checkpoint, and a function that reads them.
func (r Run) AtStart(root string) (paths []string, read func(path string) (content []byte, exists, known bool)) {
	const maxSize = 4 << 20
	index, _ := r.Index() // SavedWork reports the error.
	var saved checkpointstore.Files
	if moments := momentsSince(index, r.State(), root, time.Time{}); len(moments) > 0 {
		saved, _ = r.Store().List(moments[0].tree.List) // Without it, the commit that the run began on stands in.
	}
	saved = slices.DeleteFunc(saved, func(f checkpointstore.File) bool {
		return f.Kind == checkpointstore.Ignored || f.Owner == checkpointstore.TheRun
	})
	return pathsOf(saved), func(path string) (content []byte, exists, known bool) {
		f, wasDirty := saved.Find(path)
		if !f.IsSaved() {
			return nil, false, wasDirty && f.IsDeleted()
		}
		text, err := r.Store().ReadAll(f.ID, maxSize)
		return []byte(text), true, err == nil
	}
}
