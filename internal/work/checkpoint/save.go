package checkpoint

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// largeFile is the size from which a file may use only three quarters of a limit, so that data cannot keep out source code.
const largeFile = 1 << 20

// newFile is a file whose content the previous checkpoint does not have at its path.
type newFile struct {
	*checkpointstore.File
	root string
}

func newFiles(worktrees []*worktree) (files []newFile, bytes int64) {
	for _, w := range worktrees {
		for i := range w.files {
			f := &w.files[i]
			if earlier, _ := w.filesBefore.Find(f.Path); f.IsSaved() && (earlier.ID != f.ID || !earlier.IsSaved()) {
				files, bytes = append(files, newFile{f, w.Root}), bytes+checkpointstore.DiskSize(f.Size)
			}
		}
	}
	return files, bytes
}

// limit is a bound on disk space, and how much of it was used before this checkpoint.
type limit struct {
	reason     checkpointstore.Reason
	used, most int64
}

func (t *taker) limits() []limit {
	limits := []limit{
		{checkpointstore.RunLimit, t.index.Bytes, int64(t.Config.CheckpointLimits.Run)},
		{checkpointstore.StoreLimit, t.store.Usage(), int64(t.Config.CheckpointLimits.Store)},
	}
	if free, err := fsutil.FreeSpace(t.Run.Run.Store().Dir); err == nil && free > 0 {
		limits = append(limits, limit{checkpointstore.Unwritable, 0, free / 2}) // The agent needs the disk too.
	}
	return limits
}

// exceeded returns the first limit that more bytes would pass.
func exceeded(limits []limit, bytes int64, forLargeFile bool) checkpointstore.Reason {
	for _, l := range limits {
		if forLargeFile {
			l.most -= l.most / 4
		}
		if l.used+bytes > l.most {
			return l.reason
		}
	}
	return ""
}

// save stores the new contents, and marks the files whose contents it could not store.
func (t *taker) save(ctx context.Context, writer *checkpointstore.Writer, worktrees []*worktree) error {
	files, _ := newFiles(worktrees)
	slices.SortStableFunc(files, func(a, b newFile) int { return comparePriority(*a.File, *b.File) })
	limits, deadline := t.limits(), time.Now().Add(copyTime)
	var inProgress atomic.Int64
	err := fsutil.InParallel(len(files), func(i int) {
		f := files[i]
		if writer.Has(f.ID) {
			return
		}
		size := checkpointstore.DiskSize(f.Size)
		defer inProgress.Add(-size)
		f.Unsaved = exceeded(limits, inProgress.Add(size)+writer.Added(), f.Size > largeFile)
		if f.Unsaved == "" && time.Now().After(deadline) {
			f.Unsaved = checkpointstore.NoTime
		} else if f.Unsaved == "" {
			f.Unsaved = t.copyFile(writer, f)
		}
	})
	for _, w := range worktrees {
		t.saveStaged(ctx, writer, w)
		for _, f := range w.files {
			if f.Unsaved != "" {
				w.Unsaved++
			}
		}
	}
	return err
}

// copyFile stores a file as it is now, which may not be as it was when it was hashed.
func (t *taker) copyFile(writer *checkpointstore.Writer, f newFile) checkpointstore.Reason {
	content, size, err := git.OpenContent(filepath.Join(f.root, f.Path))
	if err != nil {
		return checkpointstore.Unreadable
	}
	defer content.Close()
	if size > int64(t.Config.CheckpointLimits.File) {
		return checkpointstore.FileLimit
	}
	id, err := writer.Put(content, size, git.FormatOf(f.ID))
	switch {
	case errors.Is(err, checkpointstore.ErrShort):
		return checkpointstore.Unreadable
	case err != nil:
		return checkpointstore.Unwritable
	case id != f.ID:
		f.Digest, f.Size = git.Digest{ID: id, Blob: id}, size
	}
	return ""
}

// saveStaged copies the versions that only the index has. One that it cannot copy is still in git, until that collects its garbage.
func (t *taker) saveStaged(ctx context.Context, writer *checkpointstore.Writer, w *worktree) {
	var missing []string
	for _, f := range w.files {
		if f.Staged.ID != "" && !writer.Has(f.Staged.ID) {
			missing = append(missing, f.Staged.ID)
		}
	}
	limits := t.limits()
	_ = w.repo.ReadBlobs(ctx, missing, func(id string, size int64, content io.Reader) (err error) {
		if size <= int64(t.Config.CheckpointLimits.File) && exceeded(limits, writer.Added()+size, size > largeFile) == "" {
			_, err = writer.Put(content, size, git.FormatOf(id))
		}
		return err
	})
}

// UnsavedFile is a file of which a checkpoint has no copy.
type UnsavedFile struct {
	Root   string                 `json:"root"`
	Path   string                 `json:"path"`
	Size   int64                  `json:"size"`
	Reason checkpointstore.Reason `json:"reason"`
}

func unsavedFiles(worktrees []*worktree) (all, added []UnsavedFile) {
	for _, w := range worktrees {
		for _, f := range w.files {
			if f.Unsaved == "" {
				continue
			}
			all = append(all, UnsavedFile{w.Root, f.Path, f.Size, f.Unsaved})
			// A file that a running program has just removed cannot be read either.
			if earlier, _ := w.filesBefore.Find(f.Path); earlier.Unsaved == "" && !isByProduct(f.Path) && fsutil.Exists(w.Root+"/"+f.Path) {
				added = append(added, all[len(all)-1])
			}
		}
	}
	return all, added
}

// UnsavedIn returns the files of which a checkpoint has no copy.
func (r Run) UnsavedIn(c checkpointstore.Checkpoint) []UnsavedFile {
	var worktrees []*worktree
	for _, tree := range c.Trees {
		if tree.Unsaved > 0 {
			files, _ := r.Store().List(tree.List) // Restoring reports the damage.
			worktrees = append(worktrees, &worktree{Tree: tree, files: files})
		}
	}
	all, _ := unsavedFiles(worktrees)
	return all
}

// DescribeUnsaved returns one line for each reason: the first files, why, and what to do.
func DescribeUnsaved(files []UnsavedFile, limits config.CheckpointLimits) (lines []string) {
	var reasons []checkpointstore.Reason
	paths := map[checkpointstore.Reason][]string{}
	for _, f := range files {
		if paths[f.Reason] == nil {
			reasons = append(reasons, f.Reason)
		}
		paths[f.Reason] = append(paths[f.Reason], f.Path)
	}
	for _, reason := range reasons {
		lines = append(lines, redact.Line(text.Some(paths[reason], len(paths[reason]), 3))+" ("+Explain(reason, limits)+")")
	}
	return lines
}

// Explain says why a file was not saved.
func Explain(reason checkpointstore.Reason, limits config.CheckpointLimits) string {
	switch reason {
	case checkpointstore.FileLimit:
		return "larger than " + limits.File.String() + "; see checkpoint_limits.file"
	case checkpointstore.RunLimit:
		return "no room within this run's limit of " + limits.Run.String() + "; add generated files to .gitignore, or raise checkpoint_limits.run"
	case checkpointstore.StoreLimit:
		return "no room within the limit of " + limits.Store.String() + " for all runs; see `reanchor prune --dry-run --older-than 7d`, or raise checkpoint_limits.store"
	case checkpointstore.NoTime:
		return "not copied yet; the next checkpoint continues copying"
	case checkpointstore.Unreadable:
		return "cannot be read"
	}
	return "the state directory is full, or cannot be written"
}
