package protect

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text/ignore"
)

// Place is where a launch began. Patterns are relative to its worktree, and to each other worktree of that repository.
type Place struct {
	dir, root string
	repo      git.Repo // zero outside a repository
	// committed lists the files in HEAD. It starts git, so it is the last resort.
	committed func() []string
	// placeOf is PlaceOf, for a directory in another repository.
	placeOf func(dir string) Place
}

func PlaceOf(ctx context.Context, dir string) Place {
	p := Place{dir: fsutil.Resolve(dir)}
	p.root, p.placeOf = p.dir, func(dir string) Place { return PlaceOf(ctx, dir) }
	if repo, err := git.Find(p.dir); err == nil {
		p.root, p.repo = repo.Root, repo
	}
	p.committed = sync.OnceValue(func() []string {
		if p.repo.Root == "" {
			return nil
		}
		head, _ := p.repo.Head(ctx) // After an error, only the paths that are named in full are found.
		files, _ := p.repo.FilesAt(ctx, head.Commit)
		return slices.Sorted(maps.Keys(files))
	})
	return p
}

// Name returns an absolute path as the patterns see it. It stays absolute if it is outside the launch's worktrees.
func (p Place) Name(path string) string {
	dir := path
	for !fsutil.Lstat(dir).Mode.IsDir() && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	repo, _ := git.Find(dir)
	return p.NameIn(repo, path)
}

// NameIn is like Name, for a path that is known to be in repo.
func (p Place) NameIn(repo git.Repo, path string) string {
	root := p.root
	if repo.Root != "" && repo.CommonDir == p.repo.CommonDir {
		root = repo.Root
	}
	if name, isBelow := fsutil.Below(root, path); isBelow {
		return name
	}
	return path
}

// Matches reports whether a pattern covers a path, as Place.Name gives it.
func Matches(pattern, name string) bool {
	if filepath.IsAbs(pattern) != filepath.IsAbs(name) {
		return false
	}
	return pattern == "./." || ignore.MatchGlob(pattern, strings.TrimPrefix(name, "/"))
}

// anchored returns the pattern for an absolute path or glob, which matches at no other depth.
func (p Place) anchored(path string) string {
	if name, isBelow := fsutil.Below(p.root, fsutil.Resolve(path)); isBelow {
		return "./" + name
	}
	return fsutil.Resolve(path)
}

// MatchesAnyFile reports whether a pattern covers anything that exists.
func (p Place) MatchesAnyFile(pattern string) bool {
	return exists(absolute(p.root, pattern)) || slices.ContainsFunc(p.committed(), func(file string) bool { return Matches(pattern, file) })
}

func exists(glob string) bool {
	found, _ := filepath.Glob(glob) // A malformed glob may still be a file's name.
	return len(found) > 0 || fsutil.Exists(glob)
}
