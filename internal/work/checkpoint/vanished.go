package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
)

const maxLosses = 100

// comparison finds the fates of the files of one worktree.
type comparison struct {
	*taker
	ctx context.Context
	w   *worktree
	// arrived has the IDs of the contents that are new at their paths, in any worktree.
	arrived map[string]bool
	// arrivals returns the paths of those in this one.
	arrivals func() []string
	// contents returns when each blob that is in a worktree now got there. That is 0 for one in HEAD.
	contents func() map[string]int64
	texts    *textReader
	stashes  func() []git.Written // those that are new
	commits  func() []git.Written
	// isOnlyCopy is set once the previous checkpoint is known to hold something that this one lacks.
	isOnlyCopy bool
}

// noteVanished updates the index's losses, and returns the new ones.
func (t *taker) noteVanished(ctx context.Context, writer *checkpointstore.Writer, worktrees []*worktree) (found []checkpointstore.Loss, err error) {
	arrived := map[string]bool{}
	files, _ := newFiles(worktrees)
	for _, f := range files {
		arrived[f.ID] = f.Size > 0
	}
	contents := sync.OnceValue(func() map[string]int64 { return t.contentsOf(ctx, worktrees) })
	seenStashes := map[string]bool{} // The worktrees of one repository share them.
	for _, loss := range t.index.Losses {
		seenStashes[loss.Stash] = true
	}
	for _, w := range worktrees {
		if !w.hasChanged() {
			continue
		}
		c := t.newComparison(ctx, w)
		c.arrived, c.contents = arrived, contents
		groups, settleErr := c.settleLosses(writer)
		if w.before.Root != "" {
			groups = append(groups, c.changedFiles()...)
		}
		if !t.Expected {
			groups = append(groups, c.olderStashes(seenStashes)...)
		}
		err = cmp.Or(err, settleErr)
		for _, g := range groups {
			list, putErr := writer.PutList(g.files)
			found, err = append(found, c.lossOf(g, list)), cmp.Or(err, putErr)
		}
		if c.isOnlyCopy {
			t.index.Checkpoints[len(t.index.Checkpoints)-1].OnlyCopy = true
		}
	}
	t.index.Losses = append(t.index.Losses, found...)
	t.index.Losses = t.index.Losses[max(len(t.index.Losses)-maxLosses, 0):]
	return found, err
}

func (t *taker) newComparison(ctx context.Context, w *worktree) *comparison {
	c := &comparison{taker: t, ctx: ctx, w: w, texts: &textReader{ctx: ctx, store: t.store, repo: w.repo}}
	c.arrivals = sync.OnceValue(func() []string {
		files, _ := newFiles([]*worktree{w})
		return text.Map(files, func(f newFile) string { return f.Path })
	})
	// After an error of git's, work counts as lost. That names a copy, which is never wrong.
	c.stashes = sync.OnceValue(func() (stashes []git.Written) {
		for _, commit := range w.Stashes {
			if slices.Contains(w.before.Stashes, commit) || len(stashes) == 5 {
				break
			}
			stash, _ := w.repo.Stashed(ctx, commit)
			stashes = append(stashes, stash)
		}
		return stashes
	})
	c.commits = sync.OnceValue(func() []git.Written {
		commits, _ := w.repo.WrittenAfter(ctx, w.before.Head)
		return commits
	})
	return c
}

func (t *taker) contentsOf(ctx context.Context, worktrees []*worktree) map[string]int64 {
	contents := map[string]int64{}
	for _, w := range worktrees {
		committed, _ := w.repo.FilesAt(ctx, w.Head)
		for path, blob := range committed {
			if _, isDirty := w.files.Find(path); !isDirty {
				contents[blob.ID] = max(contents[blob.ID], 0)
			}
		}
		for _, p := range w.parts {
			files := p.files
			if p.ID != "" {
				files, _ = t.store.AppendPart(nil, p.Part)
			}
			for _, f := range files {
				contents[f.Blob] = max(contents[f.Blob], f.Changed)
			}
		}
	}
	return contents
}

// group is files with the same fate, and where their copies are.
type group struct {
	fate
	files      checkpointstore.Files
	checkpoint int
}

func (c *comparison) lossOf(g group, list string) checkpointstore.Loss {
	return checkpointstore.Loss{
		Time: c.now, Root: c.w.Root, CommonDir: c.w.CommonDir, Checkpoint: g.checkpoint, List: list,
		Stash: g.stash, Commit: g.commit, OffBranch: g.offBranch, Command: c.commandThatRan(), BetweenTurns: c.BetweenTurns,
	}
}

// commandThatRan is empty for a checkpoint before a call, which cannot have caused anything yet.
func (c *comparison) commandThatRan() string {
	if c.Occasion == BeforeCall {
		return ""
	}
	return c.Command
}

// groupByFate leaves out the files that are still there, and a group whose files are all empty.
func (c *comparison) groupByFate(files checkpointstore.Files, checkpoint int, judge func(f, now checkpointstore.File) fate) (groups []group) {
	for i, now := range c.present(files) {
		if found := judge(files[i], now); found != (fate{}) {
			n := slices.IndexFunc(groups, func(g group) bool { return g.fate == found })
			if n < 0 {
				n, groups = len(groups), append(groups, group{fate: found, checkpoint: checkpoint})
			}
			groups[n].files = append(groups[n].files, files[i])
		}
	}
	return slices.DeleteFunc(groups, func(g group) bool {
		return !slices.ContainsFunc(g.files, func(f checkpointstore.File) bool { return f.Size > 0 })
	})
}

// present returns what is now at the path of each file. One that git does not list has no Kind.
func (c *comparison) present(files checkpointstore.Files) checkpointstore.Files {
	now := make(checkpointstore.Files, len(files))
	var unlisted []git.DirtyFile
	var places []int
	for i, stat := range fsutil.LstatAll(c.w.Root, pathsOf(files)) {
		listed, isListed := c.w.files.Find(files[i].Path)
		switch {
		case isListed:
			now[i] = listed
		case !stat.HasContent():
		case files[i].ID == "" || stat.Size > int64(c.Config.CheckpointLimits.File):
			now[i] = checkpointstore.File{Size: stat.Size, Unsaved: checkpointstore.FileLimit}
		default:
			unlisted, places = append(unlisted, git.DirtyFile{Path: files[i].Path, Stat: stat}), append(places, i)
		}
	}
	for n, digest := range digestsIn(c.ctx, c.w.Root, unlisted) {
		now[places[n]] = checkpointstore.File{Size: unlisted[n].Size, Changed: time.Unix(0, unlisted[n].Changed).UnixMilli(), Digest: digest}
	}
	return now
}

// digestsIn hashes files under a directory, which may no longer be a worktree. One that cannot be read has no digest.
func digestsIn(ctx context.Context, root string, files []git.DirtyFile) []git.Digest {
	if len(files) == 0 {
		return nil
	}
	digests, _ := git.Repo{Root: root, CacheDir: store.DigestsDir()}.Hasher(ctx).Digests(ctx, files)
	return digests
}

// changedFiles judges the files of the previous checkpoint that are no longer as they were.
func (c *comparison) changedFiles() []group {
	var changed checkpointstore.Files
	for _, f := range c.w.filesBefore {
		now, isListed := c.w.files.Find(f.Path)
		c.isOnlyCopy = c.isOnlyCopy || f.IsSaved() && now.Unsaved != ""
		switch isOnlyStaged := f.Staged.ID != "" && (f.IsDeleted() || f.Blob == f.Base); {
		case isOnlyStaged && now.Staged != f.Staged:
			f.Digest, f.Mode, f.Size = git.Digest{ID: f.Staged.ID, Blob: f.Staged.ID}, f.Staged.Mode, 1
			changed = append(changed, f)
		case f.IsDeleted(), isListed && sameContent(f, now):
		case f.Kind == checkpointstore.Tracked || !isByProduct(f.Path):
			changed = append(changed, f)
		}
	}
	if c.Expected {
		c.isOnlyCopy = true
		return nil
	}
	groups := c.groupByFate(changed, c.index.Latest().Number, func(f, now checkpointstore.File) fate {
		found := c.fateOf(f, now)
		c.isOnlyCopy = c.isOnlyCopy || found.isLost || found.stash != ""
		return found
	})
	return slices.DeleteFunc(groups, func(g group) bool {
		return g.isLost && !slices.ContainsFunc(g.files, func(f checkpointstore.File) bool { return !c.hasTwin(f) })
	})
}

// settleLosses takes the files that have come back out of the earlier losses. It returns what has become of those that
// were in a stash that is now gone.
func (c *comparison) settleLosses(writer *checkpointstore.Writer) (groups []group, err error) {
	var open []checkpointstore.Loss
	for _, loss := range c.index.Losses {
		if loss.Root != c.w.Root || loss.Commit != "" {
			open = append(open, loss)
			continue
		}
		files, listErr := c.store.List(loss.List)
		if listErr != nil {
			continue
		}
		if loss.Checkpoint != 0 && loss.Stash != "" && !slices.Contains(c.w.Stashes, loss.Stash) {
			groups = append(groups, c.groupByFate(files, loss.Checkpoint, c.fateAfterStash)...)
			continue
		}
		missing := c.groupByFate(files, 0, c.fateOfMissing)
		if len(missing) == 0 {
			continue
		}
		if len(missing[0].files) < len(files) {
			list, putErr := writer.PutList(missing[0].files)
			loss.List, err = list, cmp.Or(err, putErr)
		}
		open = append(open, loss)
	}
	c.index.Losses = open
	return groups, err
}

// olderStashes judges the stashes that are gone and that the run did not see being made. Only git still has their files.
func (c *comparison) olderStashes(seen map[string]bool) (groups []group) {
	if c.w.isGone || len(c.w.before.Stashes) == 0 {
		return nil
	}
	inList := c.w.repo.Stashes(c.ctx)
	for _, commit := range c.w.before.Stashes {
		if seen[commit] || slices.Contains(inList, commit) {
			continue
		}
		seen[commit] = true
		stash, _ := c.w.repo.Stashed(c.ctx, commit)
		owner := checkpointstore.SomeoneElse
		if slices.Contains(c.index.Checkpoints[0].Tree(c.w.Root).Stashes, commit) {
			owner = checkpointstore.BeforeTheRun
		}
		var files checkpointstore.Files
		for _, path := range slices.Sorted(maps.Keys(stash.Files)) {
			blob := stash.Files[path]
			files = append(files, checkpointstore.File{
				Path: path, Kind: checkpointstore.Tracked, Owner: owner, Mode: blob.Mode, Size: 1,
				Digest: git.Digest{ID: blob.ID, Blob: blob.ID}, Base: blob.Base,
			})
		}
		for _, g := range c.groupByFate(files, 0, c.fateAfterStash) {
			if g.isLost {
				groups = append(groups, group{fate: fate{stash: commit}, files: g.files})
			}
		}
	}
	return groups
}
