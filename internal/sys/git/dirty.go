package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/textfile"
)

// Dirty lists all that one repository holds beyond HEAD, without what is inside its submodules.
type Dirty struct {
	Head    Head
	Time    time.Time   // from before the times of the files were read
	Files   []DirtyFile // sorted by path
	Ignored []string    // the ignored files, and the ignored directories with a slash at the end
}

// DirtyFile is a path that differs from HEAD. A rename is two of them.
type DirtyFile struct {
	Path string
	fsutil.Stat
	Untracked bool
	IsInIndex bool   // the index has it as it is on disk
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
		began := time.Now()
		files, gone := dirtyFiles(t.entries)
		fsutil.LstatEach(r.Root, len(files), func(i int) (string, *fsutil.Stat) { return files[i].Path, &files[i].Stat })
		for i := 0; len(gone) > 0 && i < len(files); i++ {
			if gone[files[i].Path] && !files[i].Untracked { // A link above it may lead to another file.
				files[i].Stat = fsutil.Stat{}
			}
		}
		return Dirty{t.head, began, files, t.ignored}, nil
	}
	return async(ctx, "git status", func() (Dirty, error) { return cached(ctx, r.Root, read) })()
}

// dirtyFiles lists each path once, although git lists a file twice after `git rm --cached`.
func dirtyFiles(entries []statusEntry) (files []DirtyFile, gone map[string]bool) {
	var tracked []DirtyFile
	gone = map[string]bool{}
	for _, e := range entries {
		if !e.isTracked() {
			continue
		}
		file := DirtyFile{Path: e.Path, Base: e.headBlob, IsInIndex: e.Staged && !e.unstaged}
		if e.Staged && e.unstaged {
			file.Staged = e.indexBlob
		}
		if e.From != "" {
			tracked, gone[e.From] = append(tracked, DirtyFile{Path: e.From, Base: e.headBlob}), true
		}
		if e.State == Deleted {
			gone[e.Path] = true
		}
		tracked = append(tracked, file)
	}
	slices.SortFunc(tracked, CompareFiles)
	files = make([]DirtyFile, 0, len(entries)+len(gone))
	for i := range entries {
		if entries[i].isTracked() {
			continue
		}
		file := DirtyFile{Path: strings.TrimSuffix(entries[i].Path, "/"), Untracked: true}
		for ; len(tracked) > 0 && tracked[0].Path <= file.Path; tracked = tracked[1:] {
			if tracked[0].Path == file.Path {
				file.Base, file.Staged = tracked[0].Base, tracked[0].Staged
			} else {
				files = append(files, tracked[0])
			}
		}
		files = append(files, file)
	}
	files = append(files, tracked...)
	for i := 1; i < len(files); i++ {
		if files[i].Path < files[i-1].Path { // Git sorts a nested repository as if its name ended in a slash.
			slices.SortFunc(files, CompareFiles)
			break
		}
	}
	return files, gone
}

func CompareFiles(a, b DirtyFile) int { return strings.Compare(a.Path, b.Path) }

// Find returns the file at path, if it is listed.
func (d Dirty) Find(path string) (DirtyFile, bool) { return d.Finder()(path) }

// Finder returns a Find that is faster when it is given many paths in order.
func (d Dirty) Finder() func(path string) (DirtyFile, bool) {
	next := 0
	return func(path string) (DirtyFile, bool) {
		i, found := next, next < len(d.Files) && d.Files[next].Path == path
		if !found {
			i, found = sort.Find(len(d.Files), func(i int) int { return strings.Compare(path, d.Files[i].Path) })
		}
		if !found {
			return DirtyFile{}, false
		}
		next = i + 1
		return d.Files[i], true
	}
}

// OldestOfNewestUntracked returns the Changed time from which an untracked file is among the newest count.
func (d Dirty) OldestOfNewestUntracked(count int) int64 {
	times := make([]int64, 0, len(d.Files))
	for i := range d.Files {
		if d.Files[i].Untracked {
			times = append(times, d.Files[i].Changed)
		}
	}
	if len(times) <= count {
		return 0
	}
	slices.Sort(times)
	return times[len(times)-count]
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

// CreatedOn returns the commit on which a linked worktree was created, and when. The commit is "" if git keeps no reflog.
func (r Repo) CreatedOn() (commit string, at fsutil.Stamp) {
	const maxEntry = 256
	if fields := strings.Fields(string(textfile.ReadStart(filepath.Join(r.GitDir, "logs", "HEAD"), maxEntry))); len(fields) > 1 { // OLD NEW ...
		commit = fields[1]
	}
	return commit, fsutil.Lstat(filepath.Join(r.GitDir, "commondir")).ChangedAt() // Git writes that file only once.
}

// At returns the worktree whose root is dir. Its error is ErrNone if dir is gone, or is no such root.
func At(dir string) (Repo, error) {
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return Repo{}, ErrNone
	}
	return open(dir)
}
