package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
)

// worktree is one worktree as it is now, and as the previous checkpoint has it.
type worktree struct {
	checkpointstore.Tree
	repo  git.Repo
	files checkpointstore.Files

	before      checkpointstore.Tree // zero if that checkpoint does not cover it
	filesBefore checkpointstore.Files

	isGone bool
	// isDropped is set for a worktree that was saved only because a command was about to touch it, once that turn is over.
	isDropped bool
	err       error
}

func (w *worktree) hasChanged() bool {
	if w.isDropped {
		return false
	}
	same := w.before.Root != "" && w.before.Head == w.Head && w.before.Branch == w.Branch && slices.Equal(w.before.Stashes, w.Stashes)
	return w.isGone || !same || w.before.Files != len(w.files) || !slices.Equal(w.files, w.filesBefore)
}

// scanAll reads every worktree that is to be covered. One that cannot be read stays as the previous checkpoint has it.
func (t *taker) scanAll(ctx context.Context) (worktrees []*worktree, err error) {
	wanted, previous := t.WorktreesFor(ctx, t.Discards), t.index.Latest()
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
		if w.err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", w.repo.Root, w.err))
			w.Tree, w.files, w.isDropped = w.before, w.filesBefore, w.before.Root == ""
		}
	}
	return worktrees, err
}

func (t *taker) scan(ctx context.Context, w *worktree) {
	var dirty git.Dirty
	var hasher *git.Hasher
	panicErr := fsutil.InParallel(2, func(i int) {
		switch {
		case w.isDropped:
		case i == 1:
			w.filesBefore, _ = t.store.List(w.before.List) // If it is damaged, all is saved again.
			hasher = w.repo.Hasher(ctx)
		case !w.isGone:
			ctx, cancel := context.WithTimeout(ctx, statusTime)
			defer cancel()
			dirty, w.err = w.repo.Dirty(ctx)
		}
	})
	w.err = cmp.Or(w.err, panicErr)
	if w.err != nil || w.isGone || w.isDropped {
		return
	}
	w.Tree = checkpointstore.Tree{
		Root: w.repo.Root, CommonDir: w.repo.CommonDir, Branch: dirty.Head.Branch, Head: dirty.Head.Commit,
		Stashes: stashesOf(ctx, w.repo), List: w.before.List,
	}
	found, ignored := t.filesOf(ctx, w, dirty)
	w.files = make(checkpointstore.Files, len(found))
	for i, f := range found {
		w.files[i] = fileOf(f, ignored[f.Path])
	}
	w.err = t.addDigests(ctx, hasher, w.files, found)
	t.addOwners(w)
}

func stashesOf(ctx context.Context, repo git.Repo) (commits []string) {
	const maxStashes = 50
	stashes := repo.Stashes(ctx)
	for _, stash := range stashes[:min(len(stashes), maxStashes)] {
		commits = append(commits, stash.Commit)
	}
	return commits
}

// filesOf returns the files to save, sorted, and says which of them git ignores.
func (t *taker) filesOf(ctx context.Context, w *worktree, dirty git.Dirty) (files []git.DirtyFile, ignored map[string]bool) {
	stateDir, hasStateDir := fsutil.Below(w.Root, fsutil.Resolve(t.Run.Run.Store().Dir))
	onlyNamed := isHome(w.Root) && w.repo.HidesUntracked(ctx)
	isLeftOut := func(f git.DirtyFile) bool {
		if f.Mode.IsDir() && (f.Untracked || f.Base == "") { // It is a repository of its own.
			return true
		}
		return f.Untracked && (hasStateDir && strings.HasPrefix(f.Path, stateDir+"/") || onlyNamed && !t.isNamed(w, f.Path))
	}
	files, ignored = dirty.Files, map[string]bool{}
	if slices.ContainsFunc(files, isLeftOut) {
		files = slices.DeleteFunc(slices.Clone(files), isLeftOut)
	}
	more := settingsAmong(w.Root, dirty.Ignored)
	for _, path := range t.Also {
		if path, isHere := fsutil.Below(w.Root, path); isHere && isIgnored(dirty, path) {
			more = append(more, git.DirtyFile{Path: path, Stat: fsutil.Lstat(filepath.Join(w.Root, path)), Untracked: true})
		}
	}
	for _, f := range more {
		if _, isListed := dirty.Find(f.Path); !isListed && !ignored[f.Path] && f.HasContent() && !isLeftOut(f) {
			files, ignored[f.Path] = append(slices.Clip(files), f), true
		}
	}
	if len(ignored) > 0 {
		slices.SortFunc(files, func(a, b git.DirtyFile) int { return strings.Compare(a.Path, b.Path) })
	}
	return files, ignored
}

func isIgnored(dirty git.Dirty, path string) bool {
	return slices.ContainsFunc(dirty.Ignored, func(ignored string) bool {
		return ignored == path || strings.HasSuffix(ignored, "/") && strings.HasPrefix(path, ignored)
	})
}

// isHome reports whether a worktree holds the home directory, as a repository of dotfiles does.
func isHome(root string) bool {
	home, err := os.UserHomeDir()
	_, holdsHome := fsutil.Below(root, fsutil.Resolve(home))
	return err == nil && holdsHome
}

// isNamed reports whether a call has named a file for writing, or is about to.
func (t *taker) isNamed(w *worktree, path string) bool {
	_, wasSaved := w.filesBefore.Find(path)
	path = w.Root + "/" + path
	_, isOwn := t.State().Work.Files[path]
	return wasSaved || isOwn || slices.Contains(t.Writes, path) || slices.Contains(t.Also, path) || len(covering(t.Discards, path, checkpointstore.Untracked)) > 0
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
func (t *taker) addDigests(ctx context.Context, hasher *git.Hasher, files checkpointstore.Files, found []git.DirtyFile) error {
	order := make([]int, 0, len(files))
	var total int64
	for i, f := range found {
		if f.HasContent() && f.Size > int64(t.Config.CheckpointLimits.File) {
			files[i].Unsaved = checkpointstore.FileLimit
		} else if f.HasContent() {
			order, total = append(order, i), total+checkpointstore.DiskSize(f.Size)
		}
	}
	// Half of the run's limit is left for the later checkpoints.
	room := int64(t.Config.CheckpointLimits.Run) / 2
	if total > min(room, quickToCopy) {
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
	digests, err := hasher.Digests(ctx, chosen)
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
