package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/work/check"
	"reanchor/protocol"
)

// The journal keeps this many dirty files from the start of a run, and from each turn.
const (
	maxDirtyBefore = git.MaxMarked
	maxDirtyInTurn = 300
)

// Repository is the current state of a repository, and its state when the run first saw it.
type Repository struct {
	git.Snapshot
	BranchBefore string   `json:"branch_before,omitempty"`
	DirtyBefore  []string `json:"dirty_before,omitempty"`
	// Origins has the changes that are not, or not only, the run's own.
	Origins map[string]Origin `json:"origins,omitempty"`
	// Untouched counts the untracked files that are left out, because the run is not known to have touched them.
	Untouched int `json:"untouched,omitempty"`
	// Stashes counts the entries of `git stash list`.
	Stashes  int    `json:"stashes,omitempty"`
	DiffBase string `json:"-"` // the commit that Changes are relative to, or "" for HEAD

	all Origins
}

// Hides reports whether the model must not be told of a file.
func (r Repository) Hides(path string) bool { return r.all.Hides(path) }

// OwnFileEvents records the files that were found to be the run's own.
func OwnFileEvents(s *state.State, repositories []Repository) (events []protocol.Event) {
	for _, r := range repositories {
		events = append(events, r.all.Events(s, nil)...)
	}
	return events
}

// Repositories inspects the repository that the agent works in, then every other repository of the
// run that has changed. Each failure becomes one of the problems.
func (r Run) Repositories(ctx context.Context) (found []Repository, problems []string) {
	found = []Repository{}
	inspect := func(repo git.Repo, before state.Tree) {
		inspected, err := r.inspect(ctx, repo, git.Options{Commits: before.Root != "", Pushed: true}, false)
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s: %v", repo.Root, err))
			return
		}
		found = append(found, inspected)
	}
	main, err := git.Find(r.Dir)
	if err == nil {
		inspect(main, r.State.Repository(main.Root))
	} else if !errors.Is(err, git.ErrNone) {
		problems = append(problems, err.Error())
	}
	for _, before := range r.State.Repositories {
		if before.Root == main.Root {
			continue
		}
		if other, err := git.Find(before.Root); err != nil || other.Root != before.Root {
			problems = append(problems, before.Root+" was a repository of this run, but is no longer a git repository")
		} else if before.Digest == "" || Worktree(ctx, before.Root).Digest != before.Digest {
			inspect(other, before)
		}
	}
	return found, problems
}

// inspect puts the run's own changes first. It keeps the untouched files only for a person.
func (r Run) inspect(ctx context.Context, repo git.Repo, options git.Options, forPerson bool) (Repository, error) {
	ctx, before := git.WithCache(ctx), r.State.Repository(repo.Root)
	options.Since, options.Paths, options.Surfaces = before.Head, r.Config.Paths(repo.Root), config.RiskSurfaces(r.Config.Surfaces)
	var origins Origins
	options.Rank = func(files []git.File) []int {
		origins = r.OriginsOf(ctx, repo, files)
		ranks := make([]int, len(files))
		for i, f := range files {
			ranks[i] = origins.Of[f.Path].rank()
			if origins.Hides(f.Path) && f.State == git.Untracked && !forPerson {
				ranks[i] = -1
			}
		}
		return ranks
	}
	snapshot, err := repo.Inspect(ctx, options)
	if err != nil {
		return Repository{}, err
	}
	found := Repository{Snapshot: snapshot, BranchBefore: before.Branch, Origins: map[string]Origin{}, Stashes: len(repo.Stashes(ctx)), all: origins}
	for path, origin := range origins.Of {
		if origin == Untouched {
			found.Untouched++
		} else if origin != Own {
			found.Origins[path] = origin
		}
	}
	for _, path := range before.Dirty {
		if origin, isDirty := origins.Of[path]; isDirty && origin != Untouched {
			found.DirtyBefore = append(found.DirtyBefore, path)
		}
	}
	return found, nil
}

// DiffSinceStart compares the repository that contains dir with the commit that the run began on. It is for a person.
func (r Run) DiffSinceStart(ctx context.Context, dir string) (git.Snapshot, error) {
	diff, err := r.sinceStart(ctx, dir, true)
	return diff.Snapshot, err
}

func (r Run) sinceStart(ctx context.Context, dir string, forPerson bool) (Repository, error) {
	repo, err := git.Find(dir)
	if err != nil {
		return Repository{}, err
	}
	return r.inspect(ctx, repo, git.Options{Committed: r.State.Repository(repo.Root).Root != ""}, forPerson)
}

// ForReview replaces the uncommitted changes of repo with all changes since the run began. It leaves
// out handoff files, in any directory, because a reviewer must not see the author's own account.
func (r Run) ForReview(ctx context.Context, repo Repository) Repository {
	diff, err := r.sinceStart(ctx, repo.Root, false)
	repo.Problems, repo.Origins, repo.DirtyBefore = diff.Problems, diff.Origins, diff.DirtyBefore
	if err != nil {
		repo.Problems = []string{err.Error()}
	}
	repo.Changes = slices.DeleteFunc(diff.Changes, func(c git.Change) bool { return strings.HasSuffix(c.Path, git.HandoffPath) })
	for i := range repo.Changes {
		repo.Changes[i].Staged = false // Staging means nothing relative to an older commit.
	}
	repo.DiffBase = r.State.Repository(repo.Root).Head
	return repo
}

// TouchedFiles lists the files under root that are dirty, were committed during the run, or are
// documents that the agent has read.
func (r Run) TouchedFiles(ctx context.Context, root string, repositories []Repository) (files []string) {
	for _, repo := range repositories {
		if repo.Root != root {
			continue
		}
		if found, err := git.Find(root); err == nil {
			files, _ = found.FilesBetween(ctx, r.State.Repository(root).Head, repo.Commit) // After an error, the dirty files still count.
		}
		for _, change := range repo.Changes {
			files = append(files, change.Path)
			if change.From != "" {
				files = append(files, change.From)
			}
		}
	}
	for _, document := range r.State.Documents {
		if relative, err := filepath.Rel(root, document.Path); err == nil && filepath.IsLocal(relative) {
			files = append(files, relative)
		}
	}
	return files
}

// Worktree describes the worktree that dir is in. It is empty if there is none, or it cannot be read.
func Worktree(ctx context.Context, dir string) state.Tree {
	found, err := findRepository(dir)
	if err != nil {
		return state.Tree{}
	}
	return describeTree(ctx, found, maxDirtyInTurn, "")
}

// describeTree lists up to maxDirty dirty files. It leaves out the one whose absolute path is except.
func describeTree(ctx context.Context, r git.Repo, maxDirty int, except string) state.Tree {
	ctx = git.WithCache(ctx)
	fingerprint, err := r.Fingerprint(ctx)
	if err != nil {
		return state.Tree{}
	}
	tree := state.Tree{
		Repository: protocol.Repository{Root: r.Root, Branch: fingerprint.Head.Branch, Head: fingerprint.Head.Commit},
		Digest:     fingerprint.All + "/" + fingerprint.Code,
	}
	paths := slices.DeleteFunc(slices.Collect(maps.Keys(fingerprint.Dirty)), func(path string) bool { return filepath.Join(r.Root, path) == except })
	if len(paths) > maxDirty {
		paths = newest(ctx, r, paths, maxDirty)
	}
	slices.Sort(paths)
	tree.Dirty, tree.Marks = paths, text.Map(paths, func(path string) string { return fingerprint.Dirty[path] })
	return tree
}

// newest picks the files that changed last, so that old ones cannot push the run's own out of a list. Tracked and
// untracked files are each sure of half of the places. A deleted file counts as new.
func newest(ctx context.Context, r git.Repo, paths []string, limit int) []string {
	dirty, _ := r.Dirty(ctx) // The fingerprint has just read it.
	type aged struct {
		path    string
		changed int64
	}
	var tracked, untracked []aged
	for _, path := range paths {
		if file, _ := dirty.Find(strings.TrimSuffix(path, "/")); file.Untracked {
			untracked = append(untracked, aged{path, file.Changed})
		} else {
			tracked = append(tracked, aged{path, cmp.Or(file.Changed, math.MaxInt64)})
		}
	}
	first := func(files []aged, count int) []string {
		slices.SortFunc(files, func(a, b aged) int {
			if a.changed != b.changed {
				return cmp.Compare(b.changed, a.changed)
			}
			return strings.Compare(a.path, b.path)
		})
		return text.Map(files[:min(len(files), count)], func(f aged) string { return f.path })
	}
	chosen := first(tracked, max(limit/2, limit-len(untracked)))
	return append(chosen, first(untracked, limit-len(chosen))...)
}

// WithTree adds tree to an event, unless the tree is empty.
func WithTree(e protocol.Event, tree state.Tree) protocol.Event {
	if tree.Root != "" {
		e.Repository, e.Digest = &tree.Repository, tree.Digest
	}
	return e
}

// Baseline returns a RepositoryFound event for the repository that contains dir. isNew is false if its root is
// known or it cannot be read. edited is a file that the run has already changed there, if any.
func Baseline(ctx context.Context, dir string, known []string, edited string, settings func() config.Config) (e protocol.Event, isNew bool) {
	found, err := git.Find(dir)
	if err != nil || slices.Contains(known, found.Root) {
		return e, false
	}
	ctx, found.CacheDir = git.WithCache(ctx), store.DigestsDir()
	resolved, _ := filepath.EvalSymlinks(edited)
	tree := describeTree(ctx, found, maxDirtyBefore, resolved)
	if edited != "" {
		tree.Digest = ""
	} else {
		c := settings()
		tree.Known = check.KnownInStashes(ctx, found, c.Check)
		if len(tree.Dirty) > 0 {
			tree.Known = append(tree.Known, check.Known(ctx, found, c.Check, c.Paths(found.Root))...)
		}
	}
	return WithTree(event.Of(protocol.RepositoryFound), tree), tree.Root != ""
}

// Locate returns the real path, repository and branch of dir. It is empty if dir is gone.
func Locate(ctx context.Context, dir string) state.Location {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return state.Location{}
	}
	location := state.Location{Dir: resolved}
	if found, err := git.Find(resolved); err == nil {
		head, _ := found.Head(ctx) // After an error the branch is empty, and so differs from the recorded one.
		location.Root, location.Branch = found.Root, head.Branch
	}
	return location
}
