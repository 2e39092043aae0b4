package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/fsutil"
)

// Dirty lists all that one repository holds beyond HEAD, without what is inside its submodules.
type Dirty struct {
	Head    Head
	Files   []DirtyFile // sorted by path
	Ignored []string    // the ignored files, and the ignored directories with a slash at the end
}

// DirtyFile is a path that differs from HEAD. A rename is two of them.
type DirtyFile struct {
	Path string
	fsutil.Stat
	Untracked bool
	Base      string // its blob in HEAD, if it has one
	// Staged is its version in the index, if that is neither the one in HEAD nor the one on disk.
	Staged Blob
}

// Blob is a file as git stores it.
type Blob struct {
	ID   string
	Mode fs.FileMode // 0644, 0755 or fs.ModeSymlink
}

// blobOf returns a zero Blob for a missing file or a submodule.
func blobOf(mode, id string) Blob {
	switch mode {
	case "100644", "100664":
		return Blob{id, 0o644}
	case "100755":
		return Blob{id, 0o755}
	case "120000":
		return Blob{id, fs.ModeSymlink}
	}
	return Blob{}
}

// Dirty reads the status and the times of the files that it lists. A nested repository is listed as a directory.
func (r Repo) Dirty(ctx context.Context) (Dirty, error) {
	read := func() (Dirty, error) {
		t, err := r.status(ctx)
		if err != nil {
			return Dirty{}, err
		}
		files, gone := dirtyFiles(t.entries)
		paths := make([]string, len(files))
		for i, f := range files {
			paths[i] = f.Path
		}
		for i, stat := range fsutil.LstatAll(r.Root, paths) {
			if !gone[paths[i]] || files[i].Untracked { // A link in its place, or above it, may lead to another file.
				files[i].Stat = stat
			}
		}
		return Dirty{t.head, files, t.ignored}, nil
	}
	return async(ctx, "git status", func() (Dirty, error) { return cached(ctx, r.Root, read) })()
}

// dirtyFiles lists each path once, although git lists a file twice after `git rm --cached`.
func dirtyFiles(entries []statusEntry) (files []DirtyFile, gone map[string]bool) {
	files, gone = make([]DirtyFile, 0, len(entries)), map[string]bool{}
	for _, e := range entries {
		file := DirtyFile{Path: strings.TrimSuffix(e.Path, "/"), Untracked: !e.isTracked(), Base: e.headBlob}
		if e.Staged && e.unstaged {
			file.Staged = e.indexBlob
		}
		if e.From != "" {
			files, gone[e.From] = append(files, DirtyFile{Path: e.From, Base: e.headBlob}), true
		}
		if e.State == Deleted {
			gone[e.Path] = true
		}
		files = append(files, file)
	}
	slices.SortStableFunc(files, func(a, b DirtyFile) int { return strings.Compare(a.Path, b.Path) })
	merged := files[:0]
	for _, file := range files {
		if last := len(merged) - 1; last >= 0 && merged[last].Path == file.Path {
			delete(gone, file.Path)
			merged[last].Untracked = file.Untracked
			continue
		}
		merged = append(merged, file)
	}
	return merged, gone
}

// Find returns the file at path, if it is listed.
func (d Dirty) Find(path string) (DirtyFile, bool) {
	i, found := slices.BinarySearchFunc(d.Files, path, func(f DirtyFile, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return DirtyFile{}, false
	}
	return d.Files[i], true
}

// Submodules returns the submodules that are checked out, without those inside them.
func (r Repo) Submodules(ctx context.Context) (found []Repo, err error) {
	if !fsutil.Exists(filepath.Join(r.Root, ".gitmodules")) {
		return nil, nil
	}
	index, err := r.runner().readIndex(ctx)
	for _, link := range index {
		if !link.submodule {
			continue
		}
		if sub, err := r.openNested(link.path); err == nil {
			found = append(found, sub)
		}
	}
	return found, err
}

// LinkedWorktrees returns the worktrees that `git worktree add` has made for the repository.
func (r Repo) LinkedWorktrees() (found []Repo) {
	dirs, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // Most repositories have none.
	for _, dir := range dirs {
		if pointer, err := followPathFile(filepath.Join(r.CommonDir, "worktrees", dir.Name(), "gitdir"), ""); err == nil {
			if worktree, err := open(filepath.Dir(pointer)); err == nil {
				found = append(found, worktree)
			}
		}
	}
	return found
}

// At returns the worktree whose root is dir. Its error is ErrNone if dir is gone, or is no such root.
func At(dir string) (Repo, error) {
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return Repo{}, ErrNone
	}
	return open(dir)
}
