package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
)

// worktree is one worktree as it is now, and as the previous checkpoint has it.
type worktree struct {
	checkpointstore.Tree
	repo   git.Repo
	before checkpointstore.Tree // zero if that checkpoint does not cover it
	parts  []part
	// files and filesBefore leave out the parts that are certainly the same in both.
	files, filesBefore checkpointstore.Files

	isDamaged bool // the previous list cannot be read
	isGone    bool
	// isDropped is set for a worktree that was saved only because a command was about to touch it, once that turn is over.
	isDropped bool
	err       error
}

func (w *worktree) hasChanged() bool {
	if w.isDropped || w.err != nil {
		return false
	}
	same := w.before.Root != "" && w.before.Head == w.Head && w.before.Branch == w.Branch && w.before.Operation == w.Operation &&
		slices.Equal(w.before.Stashes, w.Stashes)
	return w.isGone || !same || w.isDamaged || !slices.Equal(w.files, w.filesBefore)
}

// scanAll reads every worktree that is to be covered. One that cannot be read stays as the previous checkpoint has it.
func (t *taker) scanAll(ctx context.Context) (worktrees []*worktree, err error) {
	wanted, previous := t.worktreesFor(ctx, t.Discards), t.index.Latest()
	for _, repo := range wanted {
		worktrees = append(worktrees, &worktree{repo: repo, before: previous.Tree(repo.Root)})
	}
	for _, tree := range previous.Trees {
		if slices.ContainsFunc(wanted, func(repo git.Repo) bool { return repo.Root == tree.Root }) {
			continue
		}
		repo, err := open(tree.Root)
		w := &worktree{repo: repo, before: tree, isGone: err != nil}
		if w.isGone {
			w.repo, w.Tree = git.Objects(tree.CommonDir), checkpointstore.Tree{Root: tree.Root, CommonDir: tree.CommonDir, Stashes: tree.Stashes}
		}
		w.isDropped = !w.isGone && (t.Occasion == AtPrompt || t.Occasion == AtLaunch)
		worktrees = append(worktrees, w)
	}
	err = fsutil.InParallel(len(worktrees), func(i int) { t.scan(ctx, worktrees[i]) })
	for _, w := range worktrees {
		if w.isGone && w.Root == t.State().Worktree && fsutil.Exists(w.Root) {
			err = errors.Join(err, fmt.Errorf("%s is no longer a git repository", w.Root))
		}
		if w.err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", w.repo.Root, w.err))
			w.Tree, w.files, w.isDropped = w.before, nil, w.before.Root == ""
		}
	}
	return worktrees, err
}

func (t *taker) scan(ctx context.Context, w *worktree) {
	if w.isGone {
		t.reuseParts(w, false)
	}
	if w.isGone || w.isDropped {
		return
	}
	statusCtx, cancel := context.WithTimeout(ctx, statusTime)
	defer cancel()
	dirty, err := dirtyWithUnlisted(statusCtx, w.repo)
	if err != nil {
		w.err = err
		return
	}
	found, ignored := t.filesOf(ctx, w.repo, w.before, dirty)
	w.Tree = checkpointstore.Tree{
		Root: w.repo.Root, CommonDir: w.repo.CommonDir, Branch: dirty.Head.Branch, Head: dirty.Head.Commit,
		Operation: w.repo.Operation(), Stashes: stashesOf(ctx, w.repo), Files: len(found),
	}
	// Half of the run's limit is left for the later checkpoints. Past that, which files are saved depends on all of them.
	room := int64(t.Config.CheckpointLimits.Run) / 2
	w.parts = splitIntoParts(found, ignored, dirty.Time)
	t.reuseParts(w, t.sizeOf(found) <= room)

	var toRead []git.DirtyFile
	for _, p := range w.parts {
		if p.ID == "" {
			toRead = append(toRead, p.found...)
		}
	}
	w.files = make(checkpointstore.Files, 0, len(toRead))
	for i, p := range w.parts {
		for n := 0; p.ID == "" && n < len(p.found); n++ {
			w.files = append(w.files, fileOf(p.found[n], ignored[p.found[n].Path]))
			w.parts[i].files = w.files[len(w.files)-n-1:]
		}
	}
	w.err = t.addDigests(ctx, w, toRead, room)
	t.addOwners(ctx, w)
}

// sizeOf returns the disk space that the files within the limit for one file take.
func (t *taker) sizeOf(files []git.DirtyFile) (total int64) {
	for i := range files {
		if size := files[i].Size; size <= int64(t.Config.CheckpointLimits.File) {
			total += checkpointstore.DiskSize(size)
		}
	}
	return total
}

func stashesOf(ctx context.Context, repo git.Repo) []string {
	const maxStashes = 50
	stashes := repo.Stashes(ctx)
	return stashes[:min(len(stashes), maxStashes)]
}

func fileOf(f git.DirtyFile, isIgnored bool) checkpointstore.File {
	file := checkpointstore.File{Path: f.Path, Kind: kindOf(f, isIgnored), Base: f.Base, Staged: f.Staged}
	if f.HasContent() {
		file.Mode, file.Size, file.Changed = f.Mode, f.Size, time.Unix(0, f.Changed).UnixMilli()
	}
	return file
}

func kindOf(f git.DirtyFile, isIgnored bool) checkpointstore.Kind {
	switch {
	case isIgnored:
		return checkpointstore.Ignored
	case f.Untracked:
		return checkpointstore.Untracked
	}
	return checkpointstore.Tracked
}

// addDigests hashes the files that are within the limits, and marks the others as unsaved.
func (t *taker) addDigests(ctx context.Context, w *worktree, found []git.DirtyFile, room int64) error {
	files, order := w.files, make([]int, 0, len(found))
	for i, f := range found {
		if f.HasContent() && f.Size > int64(t.Config.CheckpointLimits.File) {
			files[i].Unsaved = checkpointstore.FileLimit
		} else if f.HasContent() {
			order = append(order, i)
		}
	}
	if t.sizeOf(found) > min(room, quickToCopy) {
		slices.SortStableFunc(order, func(a, b int) int { return comparePriority(files[a], files[b]) })
	}
	chosen := make([]git.DirtyFile, 0, len(order))
	for _, i := range order {
		room -= checkpointstore.DiskSize(files[i].Size)
		if room < 0 {
			files[i].Unsaved = checkpointstore.RunLimit
		} else {
			chosen = append(chosen, found[i])
		}
	}
	ctx, cancel := context.WithTimeout(ctx, copyTime)
	defer cancel()
	digests, err := w.repo.Hasher(ctx).Digests(ctx, chosen)
	for n, digest := range digests {
		file := &files[order[n]]
		file.Digest = digest
		if digest.ID == "" && ctx.Err() != nil {
			file.Unsaved = checkpointstore.NoTime
		} else if digest.ID == "" {
			file.Unsaved = checkpointstore.Unreadable
		}
	}
	return err
}

// quickToCopy is the size up to which the order of the files does not matter.
const quickToCopy = 256 << 20

// comparePriority puts first the files that are most likely to be someone's work.
func comparePriority(a, b checkpointstore.File) int {
	rank := func(f checkpointstore.File) int {
		if f.Kind == checkpointstore.Untracked {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Size, b.Size))
}

func sameContent(a, b checkpointstore.File) bool {
	if a.ID == "" || b.ID == "" {
		return a.IsDeleted() == b.IsDeleted() && a.Size == b.Size && a.ID == b.ID
	}
	return a.ID == b.ID
}
