package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
)

// Version is a file as a checkpoint has it. It IsDeleted if there was none.
type Version struct {
	checkpointstore.File
	// InGit is set for a file that was clean, whose content only the repository has.
	InGit bool
}

// Contents has all files of one worktree as they were at a checkpoint.
type Contents struct {
	checkpointstore.Tree
	Saved     checkpointstore.Files
	Committed map[string]git.Blob
	// CommitErr is set if the files that were clean cannot be read.
	CommitErr error

	Repo git.Repo // it can read the commit
	// IsRepo is false if the worktree has been removed. Dirty is then zero.
	IsRepo bool
	Dirty  git.Dirty // as it is now
}

// Read loads a worktree of a checkpoint, and its present status.
func (r Run) Read(ctx context.Context, tree checkpointstore.Tree) (c Contents, err error) {
	c.Tree = tree
	c.Saved, err = r.Store().List(tree.List)
	if err != nil {
		return c, err
	}
	c.Repo, err = open(tree.Root)
	c.IsRepo = err == nil
	if !c.IsRepo {
		c.Repo, err = git.Objects(tree.CommonDir), nil
	}
	panicErr := fsutil.InParallel(2, func(i int) {
		if i == 0 {
			c.Committed, c.CommitErr = c.Repo.FilesAt(ctx, tree.Head)
		} else if c.IsRepo {
			c.Dirty, err = dirtyWithUnlisted(ctx, c.Repo)
		}
	})
	if c.CommitErr != nil && !fsutil.Exists(tree.CommonDir) {
		c.CommitErr = fmt.Errorf("%s no longer exists", tree.CommonDir)
	}
	if c.CommitErr != nil {
		c.CommitErr = fmt.Errorf("cannot read commit %.12s, which holds the files that were unmodified: %w", tree.Head, c.CommitErr)
	}
	return c, cmp.Or(err, panicErr)
}

func (c Contents) Version(path string) Version {
	if file, isSaved := c.Saved.Find(path); isSaved {
		return Version{File: file}
	}
	blob, isCommitted := c.Committed[path]
	if isBelowLink(path, c.wasLink) {
		blob, isCommitted = git.Blob{}, false
	}
	file := checkpointstore.File{Path: path, Kind: checkpointstore.Tracked, Mode: blob.Mode, Digest: git.Digest{ID: blob.ID, Blob: blob.ID}}
	if now, _ := c.Dirty.Find(path); !isCommitted && now.Untracked {
		file.Kind = checkpointstore.Untracked
	}
	return Version{file, isCommitted}
}

// Candidates returns the sorted paths that may differ between the checkpoint and the disk.
func (c Contents) Candidates(ctx context.Context) ([]string, error) {
	paths := pathsOf(c.Saved)
	if c.CommitErr != nil || !c.IsRepo {
		return paths, nil
	}
	for _, f := range c.Dirty.Files {
		paths = append(paths, f.Path)
	}
	for file := range c.Committed {
		if isBelowLink(file, c.wasLink) || isBelowLink(file, c.isLink) {
			paths = append(paths, file)
		}
	}
	moved, err := c.Repo.FilesBetween(ctx, c.Head, c.Dirty.Head.Commit)
	if c.Head != c.Dirty.Head.Commit && (c.Head == "" || c.Dirty.Head.Commit == "") {
		var now map[string]git.Blob
		now, err = c.Repo.FilesAt(ctx, c.Dirty.Head.Commit)
		moved = slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(c.Committed))
	}
	return slices.Compact(slices.Sorted(slices.Values(append(paths, moved...)))), err
}

// isBelowLink is needed because git does not list a file as deleted if a loop of links is in the place of its directory.
func isBelowLink(file string, isLink func(path string) bool) bool {
	dir := path.Dir(file)
	return dir != "." && (isLink(dir) || isBelowLink(dir, isLink))
}

func (c Contents) wasLink(path string) bool {
	then, _ := c.Saved.Find(path)
	return then.Mode == fs.ModeSymlink
}

func (c Contents) isLink(path string) bool {
	now, _ := c.Dirty.Find(path)
	return now.IsLink()
}

// Difference is a path at which the disk is not as a checkpoint has it.
type Difference struct {
	Then Version
	// Now is zero if nothing is there, or if a link or a file is in the place of a directory above it.
	Now    fsutil.Stat
	Digest git.Digest // of Now, if Then has one too
	// Obstacle is the path of that link or file.
	Obstacle string
}

// Differences compares versions with the files under root.
func Differences(ctx context.Context, root string, versions []Version) (found []Difference) {
	paths := make([]string, len(versions))
	for i, v := range versions {
		paths[i] = v.Path
	}
	obstacles := obstacleFinder{root, map[string]string{}}
	all := make([]Difference, len(versions))
	var toHash []git.DirtyFile
	var places []int
	for i, stat := range fsutil.LstatAll(root, paths) {
		all[i] = Difference{Then: versions[i], Obstacle: obstacles.above(paths[i])}
		if all[i].Obstacle == "" {
			all[i].Now = stat
		}
		if all[i].Now.HasContent() && versions[i].ID != "" {
			toHash, places = append(toHash, git.DirtyFile{Path: paths[i], Stat: stat}), append(places, i)
		}
	}
	for n, digest := range digestsIn(ctx, root, toHash) {
		all[places[n]].Digest = digest
	}
	return slices.DeleteFunc(all, Difference.isNone)
}

func (d Difference) isNone() bool {
	const typeAndExecutable = fs.ModeSymlink | 0o100 // Git keeps no more of a mode.
	switch {
	case d.Then.IsDeleted() || !d.Now.HasContent():
		return d.Then.IsDeleted() && !d.Now.HasContent()
	case d.Then.InGit:
		return d.Then.Blob == d.Digest.Blob && d.Then.Mode&typeAndExecutable == d.Now.Mode&typeAndExecutable
	case d.Then.ID == "":
		return d.Then.Size == d.Now.Size
	}
	return d.Then.ID == d.Digest.ID && d.Then.Mode == d.Now.Mode
}

type obstacleFinder struct {
	root  string
	known map[string]string // by directory
}

// above returns the first parent of a file that exists and is no directory, or "".
func (f obstacleFinder) above(file string) string {
	dir := path.Dir(file)
	obstacle, isKnown := f.known[dir]
	if dir == "." || isKnown {
		return obstacle
	}
	obstacle = f.above(dir)
	if stat := fsutil.Lstat(filepath.Join(f.root, dir)); obstacle == "" && stat.Exists() && !stat.Mode.IsDir() {
		obstacle = dir
	}
	f.known[dir] = obstacle
	return obstacle
}

// ChangedSince lists the files of a worktree that differ from a checkpoint.
func (r Run) ChangedSince(ctx context.Context, index checkpointstore.Index, number int, root string) (changed []checkpointstore.File, isKnown bool) {
	then, _ := index.Find(number)
	if then.Tree(root).Root == "" {
		return nil, false
	}
	contents, err := r.Read(ctx, then.Tree(root))
	if err != nil || contents.CommitErr != nil {
		return nil, false
	}
	paths, err := contents.Candidates(ctx)
	versions := make([]Version, len(paths))
	for i, path := range paths {
		versions[i] = contents.Version(path)
	}
	for _, d := range Differences(ctx, root, versions) {
		if d.Then.Kind == checkpointstore.Tracked || !isByProduct(d.Then.Path) {
			changed = append(changed, d.Then.File)
		}
	}
	return changed, err == nil
}
