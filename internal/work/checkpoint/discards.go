package checkpoint

import (
	"context"
	"path/filepath"
	"slices"

	"reanchor/internal/store"
	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
)

// maxWorktrees bounds the work on a repository with very many submodules or worktrees.
const maxWorktrees = 128

func open(root string) (git.Repo, error) {
	repo, err := git.At(root)
	repo.CacheDir = store.DigestsDir()
	return repo, err
}

// worktreesFor returns the run's worktrees, those that a command would discard files in, and the submodules of both.
func (r Run) worktreesFor(ctx context.Context, discards []shell.Discard) (found []git.Repo) {
	add := func(root string) {
		if root == "" || len(found) == maxWorktrees || slices.ContainsFunc(found, func(repo git.Repo) bool { return repo.Root == root }) {
			return
		}
		if repo, err := open(root); err == nil {
			found = append(found, repo)
		}
	}
	for _, root := range r.Roots {
		add(root)
	}
	for _, d := range discards {
		add(RootOf(d.Path))
	}
	for i := 0; i < len(found); i++ {
		submodules, _ := found[i].Submodules(ctx) // Reading the worktree itself then fails too.
		for _, repo := range append(submodules, discardedRepositories(ctx, found[i], discards)...) {
			add(repo.Root)
		}
	}
	return found
}

// RootOf returns the root of the worktree that has a file or directory, or "" if there is none or no such file.
func RootOf(path string) string {
	stat := fsutil.Lstat(path)
	if !stat.Exists() || !filepath.IsAbs(path) {
		return ""
	}
	if !stat.Mode.IsDir() {
		path = filepath.Dir(path)
	}
	repo, _ := git.Find(path)
	return repo.Root
}

// discardedRepositories returns the linked worktrees of repo, and the repositories inside it, that a command would remove.
func discardedRepositories(ctx context.Context, repo git.Repo, discards []shell.Discard) (found []git.Repo) {
	if !slices.ContainsFunc(discards, func(d shell.Discard) bool { return d.Recursive || d.RemovesWorktree }) {
		return nil
	}
	isRemoved := func(root string) bool {
		return slices.ContainsFunc(discards, func(d shell.Discard) bool { return !d.ByGit && !d.Moves && d.Covers(root) })
	}
	// Git also finds a worktree by the end of its path.
	mayNameAny := slices.ContainsFunc(discards, func(d shell.Discard) bool { return d.RemovesWorktree && (!d.Recursive || !fsutil.Exists(d.Path)) })
	for _, linked := range repo.LinkedWorktrees() {
		if mayNameAny || isRemoved(linked.Root) {
			found = append(found, linked)
		}
	}
	dirty, _ := repo.Dirty(ctx)
	for _, f := range dirty.Files {
		if !f.Mode.IsDir() {
			continue
		}
		root := filepath.Join(repo.Root, f.Path)
		if nested, err := git.At(root); err == nil && len(covering(discards, root, checkpointstore.Untracked)) > 0 {
			found = append(found, nested)
		}
	}
	return found
}

// resolved gives the discards the paths that git knows.
func resolved(discards []shell.Discard) []shell.Discard {
	discards = slices.Clone(discards)
	for i, d := range discards {
		switch {
		case d.WholeTree:
			discards[i].Path, discards[i].WholeTree = RootOf(fsutil.Resolve(d.Path)), false
		case d.ByGit || d.Pattern != "":
			discards[i].Path = fsutil.Resolve(d.Path)
		default:
			discards[i].Path = fsutil.ResolveParent(d.Path)
		}
	}
	return slices.DeleteFunc(discards, func(d shell.Discard) bool { return d.Path == "" })
}

// covering returns the discards that are about a file.
func covering(discards []shell.Discard, path string, kind checkpointstore.Kind) (found []shell.Discard) {
	for _, d := range discards {
		spares := d.SparesTracked && kind == checkpointstore.Tracked || d.SparesUntracked && kind == checkpointstore.Untracked ||
			d.SparesIgnored && kind == checkpointstore.Ignored
		if !spares && d.Covers(path) {
			found = append(found, d)
		}
	}
	return found
}

// Endangered is a file with uncommitted work that a command would destroy.
type Endangered struct {
	Root string
	git.DirtyFile
	By shell.Discard
}

func (e Endangered) AbsolutePath() string { return filepath.Join(e.Root, e.Path) }

// Endangered lists the work that the discards would destroy. It works without any checkpoint.
func (r Run) Endangered(ctx context.Context, discards []shell.Discard) (found []Endangered) {
	discards = slices.DeleteFunc(resolved(discards), func(d shell.Discard) bool { return d.Moves })
	if len(discards) == 0 {
		return nil
	}
	for _, repo := range r.worktreesFor(ctx, discards) {
		// Git does not go into another repository, but removes a worktree whole.
		here := slices.DeleteFunc(slices.Clone(discards), func(d shell.Discard) bool {
			_, isInside := fsutil.Below(repo.Root, d.Path)
			return d.ByGit && !isInside
		})
		add := func(f git.DirtyFile, isIgnored bool) {
			if by := covering(here, repo.Root+"/"+f.Path, kindOf(f, isIgnored)); len(by) > 0 && f.HasContent() {
				found = append(found, Endangered{repo.Root, f, by[0]})
			}
		}
		dirty, _ := repo.Dirty(ctx) // Taking the checkpoint reports the error.
		for _, f := range dirty.Files {
			add(f, false)
		}
		for _, f := range settingsAmong(repo.Root, dirty.Ignored) {
			add(f, true)
		}
	}
	return found
}

// WithoutCopy returns those of the files whose present content is neither in the store nor in git. It leaves out by-products
// such as logs, and what the agent has made since the last reset and so still knows.
func (r Run) WithoutCopy(ctx context.Context, files []Endangered) (found []Endangered) {
	if len(files) == 0 {
		return nil
	}
	index, _ := r.Index() // Without it, no file is known to be the agent's.
	lastReset := r.State().LastReset.Time
	for len(files) > 0 {
		root, inRoot := files[0].Root, []git.DirtyFile{}
		listed, _ := r.Store().List(index.Latest().Tree(root).List)
		var candidates []Endangered
		for ; len(files) > 0 && files[0].Root == root; files = files[1:] {
			f := files[0]
			switch known, _ := listed.Find(f.Path); {
			case isByProduct(f.Path), f.IsInIndex, known.Owner == checkpointstore.TheRun && f.Modified > lastReset.UnixNano():
			case f.Size > int64(r.Config.CheckpointLimits.File):
				found = append(found, f)
			default:
				candidates, inRoot = append(candidates, f), append(inRoot, f.DirtyFile)
			}
		}
		repo, _ := open(root)
		digests, _ := repo.Hasher(ctx).Digests(ctx, inRoot) // A file without a digest has no copy.
		for i, digest := range digests {
			if !r.Store().Has(digest.ID) {
				found = append(found, candidates[i])
			}
		}
	}
	return found
}
