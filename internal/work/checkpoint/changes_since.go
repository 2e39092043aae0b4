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
var ErrNotCovered = errors.New("no checkpoint covers this worktree")

// Change is a file that is no longer as it was at some moment.
type Change struct {
	Path string
	// Author is that of the last change. EverByRun is set if any change counts as the run's.
	Author    Author
	EverByRun bool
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
// or a switch of branches is no change. A version counts as the run's if its Author is at least byRun.
func (r Run) ChangesSince(ctx context.Context, root string, since time.Time, byRun Author, isChosen func(path string) bool) ([]Change, error) {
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
	h := fileHistories{Run: r, state: s, first: first, moments: moments, since: since, byRun: byRun}
	return h.changes(ctx, paths)
}

// fileHistories follows some files of one worktree through the checkpoints.
type fileHistories struct {
	Run
	state   *state.State
	first   Contents
	moments []moment
	since   time.Time
	byRun   Author
}

// fileHistory has the last version of a file that the run did not make, and the blobs of all such versions.
type fileHistory struct {
	reference       Version
	at              moment
	accepted        []string
	referenceAuthor Author
	// changedAt is the time of the latest checkpoint that has a new version, and author is that version's.
	changedAt time.Time
	author    Author
	everByRun bool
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
			_, isNewer := fromLatest[path]
			c.Author = h.authorOnDisk(path, history, isNewer)
		case c.InHead:
			c.Author, c.OnlyInHead = InCall, true
		case !differsFromFirst:
			continue
		default:
			c.Author = history.referenceAuthor
		}
		c.EverByRun = c.Author >= h.byRun || history.everByRun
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
				history.changedAt, history.author = m.Time, h.authorOf(version, h.moments[i].Time, m)
				if history.author >= h.byRun {
					history.everByRun = true
				} else {
					history.reference, history.at, history.accepted = version, m, append(history.accepted, version.Blob)
					history.referenceAuthor = history.author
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

// authorOf judges a version that came after a time. A checkpoint has no time of its own for a clean or a deleted file.
func (h fileHistories) authorOf(version Version, after time.Time, m moment) Author {
	switch {
	case !version.InGit && !version.IsDeleted():
		return h.authorAt(version.Path, time.UnixMilli(version.Changed))
	case m.Occasion == AtPrompt || m.Occasion == AtLaunch || m.Occasion == AfterRestore:
		return ByOthers
	}
	return authorBetween(h.state, filepath.Join(h.first.Root, version.Path), after, m.Time)
}

// authorOnDisk judges the file as it is now. isNewer is set if no checkpoint has that version.
func (h fileHistories) authorOnDisk(path string, history fileHistory, isNewer bool) Author {
	absolute := filepath.Join(h.first.Root, path)
	at := fsutil.LastChange(absolute)
	if !isNewer && at.After(history.changedAt) { // It has only been touched since.
		return history.author
	}
	author := h.authorAt(path, at)
	switch {
	case fsutil.Lstat(absolute).Exists() || author == ByOthers:
		return author
	case isNewer: // The time is its directory's, which the agent may have moved with another file.
		return authorBetween(h.state, absolute, h.moments[len(h.moments)-1].Time, at)
	}
	return history.author
}

func (h fileHistories) authorAt(path string, at time.Time) Author {
	if at.Before(h.since) {
		return ByOthers
	}
	return authorAt(h.state, filepath.Join(h.first.Root, path), at)
}

// mergedIn returns the blobs of each path in the commits that the run took over from elsewhere. A file that is
// missing there has the blob "".
func (h fileHistories) mergedIn(ctx context.Context, paths []string) (map[string][]string, error) {
	repo, blobs := h.first.Repo, map[string][]string{}
	bases, err := repo.Bases(ctx, h.first.Head, h.first.Dirty.Head.Commit, h.state.Began)
	if err != nil {
		return nil, err
	}
	if h.first.Branch == h.first.Dirty.Head.Branch {
		bases = repo.WithoutRewinds(ctx, bases)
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
