package probe

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/text"
	"reanchor/internal/work/check"
	"reanchor/internal/work/checkpoint"
	"reanchor/protocol"
)

// Work is what the run has changed in one worktree.
type Work struct {
	state.Tree
	Result check.Result
	// IsSession is set for the worktree that the agent's session is in, and IsLinked for another of that repository.
	IsSession, IsLinked bool
	// IsRemoved is set for a linked worktree that is gone, and whose commits are on its Branch alone.
	IsRemoved bool

	repo      git.Repo
	onlyNotes bool // it has only new, untracked documents
}

// shownPath is relative only in the session's worktree.
func (w Work) shownPath(path string) string {
	if w.IsSession {
		return path
	}
	return filepath.Join(w.Root, path)
}

// Elsewhere returns the worktrees besides the session's in which the agent has worked after a time, and that are no
// longer as the run found them. Their Result is empty.
func (r Run) Elsewhere(ctx context.Context, after time.Time) (found []Work) {
	if len(r.State.Work.Elsewhere) == 0 {
		return nil
	}
	session, _ := git.Find(r.Dir) // Outside a repository, every worktree is elsewhere.
	commonDir := git.CommonDirOf(r.Dir)
	for _, root := range slices.Sorted(maps.Keys(r.State.Work.Elsewhere)) {
		repo, err := findRepository(root)
		if err != nil || repo.Root != root || root == session.Root || !r.State.Work.Elsewhere[root].After(after) {
			continue
		}
		tree, before := describeTree(ctx, repo, maxDirtyInTurn, ""), r.State.Repository(root)
		work, own := Work{Tree: tree, IsLinked: repo.CommonDir == commonDir, repo: repo}, r.ownChanges(ctx, repo)
		if tree.Root != "" && tree.Head == before.Head {
			if len(own) == 0 {
				continue
			}
			work.onlyNotes = !slices.ContainsFunc(own, mayAffectChecks)
		}
		work.Root = root // It may not be readable, which its check reports.
		found = append(found, work)
	}
	return found
}

func mayAffectChecks(f git.File) bool {
	return f.State != git.Untracked || !risk.IsDoc(f.Path) && !text.HasAnySuffix(f.Path, ".txt", ".log", ".out")
}

func (r Run) ownChanges(ctx context.Context, repo git.Repo) []git.File {
	tree, _ := repo.Worktree(ctx) // The caller has just read it.
	origins := r.OriginsOf(ctx, repo, tree.Files)
	return slices.DeleteFunc(slices.Clone(tree.Files), func(f git.File) bool { return !origins.Of[f.Path].IsOwn() })
}

// removedWorktrees returns those whose commits would otherwise go unmentioned. Their Result has only files.
func (r Run) removedWorktrees(ctx context.Context) (found []Work) {
	session, err := git.Find(r.Dir)
	if err != nil { // Outside a repository, none is linked.
		session = git.Objects(git.CommonDirOf(r.Dir))
	}
	for _, root := range slices.Sorted(maps.Keys(r.State.Work.Elsewhere)) {
		if checkpoint.RootOf(root) == root {
			continue
		}
		last := r.Checkpoints().LastTree(root)
		if last.Root == "" || last.CommonDir != session.CommonDir || session.HeadHas(ctx, last.Head) {
			continue
		}
		if _, err := session.MergeBase(ctx, "refs/heads/"+last.Branch); err != nil {
			continue // Its branch is gone too, so the work was given up.
		}
		work := Work{IsLinked: true, IsRemoved: true, repo: git.Repo{Root: root, CommonDir: last.CommonDir}}
		work.Root, work.Branch = root, last.Branch
		paths, _ := session.FilesBetween(ctx, r.State.Repository(root).Head, last.Head) // Git has just read that commit.
		for _, path := range paths {
			work.Result.Files = append(work.Result.Files, check.File{Path: path, State: "committed", Risk: risk.Rank(path, nil)})
		}
		if len(paths) > 0 {
			found = append(found, work)
		}
	}
	return found
}

// IsChecked reports whether a check has passed on a worktree's code as it is. For one that is removed, it reports
// whether the last check there passed.
func (r Run) IsChecked(work Work) bool {
	if !work.IsRemoved {
		return r.State.Checked(work.Digest, state.SameCode)
	}
	for _, command := range slices.Backward(r.State.Checks) {
		if fsutil.IsWithin(fsutil.Resolve(command.Dir), work.Root) {
			return command.Passed()
		}
	}
	return false
}

// In returns the run as it is seen from another directory.
func (r Run) In(dir string) Run {
	r.Dir = dir
	return r
}

// CreatedWorktrees returns a RepositoryFound event for each worktree of the run's repositories that was added after a
// time. It describes the worktree as it was created, since the same command may have changed it.
func CreatedWorktrees(known []string, after time.Time) (events []protocol.Event) {
	seen := slices.Clone(known)
	for _, root := range known {
		repo, err := git.At(root)
		if err != nil {
			continue
		}
		for _, linked := range repo.LinkedWorktrees() {
			commit, at := linked.CreatedOn()
			if commit != "" && at.To.After(after) && !slices.Contains(seen, linked.Root) {
				found := event.Of(protocol.RepositoryFound)
				found.Repository = &protocol.Repository{Root: linked.Root, Head: commit}
				events, seen = append(events, found), append(seen, linked.Root)
			}
		}
	}
	return events
}

// verifyDirs returns where --verify runs: in each worktree of the launch's repository that has changed, or else in the session's.
func (r Run) verifyDirs(ctx context.Context, tree state.Tree) (dirs []string) {
	below := belowRoot(tree.Root, r.Dir)
	for _, work := range r.Elsewhere(ctx, time.Time{}) {
		if !work.IsLinked || work.onlyNotes {
			continue
		}
		dir := filepath.Join(work.Root, below)
		if !fsutil.Exists(dir) {
			dir = work.Root
		}
		dirs = append(dirs, dir)
	}
	if len(dirs) == 0 || checkpoint.RootOf(r.Dir) != "" && !state.SameCode(tree.Digest, r.State.Repository(tree.Root).Digest) {
		dirs = slices.Insert(dirs, 0, r.Dir)
	}
	return dirs
}

// belowRoot returns the path from a worktree's root to dir. The top of a bare repository, which has none, stands for the root.
func belowRoot(root, dir string) string {
	if below, isBelow := fsutil.Below(root, fsutil.Resolve(dir)); isBelow && root != "" {
		return below
	}
	return "."
}

// NeedsCheck reports whether the code of a worktree besides the session's has changed, and no check has passed on it.
// next is the check to run there, if one is known.
func (r Run) NeedsCheck(work Work) (next string, needs bool) {
	changesCode := slices.ContainsFunc(work.Result.Touched(), func(f check.File) bool { return !risk.IsDoc(f.Path) })
	isPartOfSession := !work.IsLinked && fsutil.IsWithin(work.Root, checkpoint.RootOf(r.Dir)) // Its checks cover a submodule.
	if !changesCode || work.onlyNotes || isPartOfSession || r.IsChecked(work) {
		return "", false
	}
	if work.IsRemoved {
		return "", true
	}
	checks := r.Installed(work.Result.Checks)
	if last := r.State.LastCheck; work.IsLinked && !strings.HasPrefix(last, "cd ") {
		checks = slices.Insert(checks, 0, last)
	}
	next = r.RunIn(work.Root, cmp.Or(checks...))
	return next, next != "" || work.IsLinked
}
