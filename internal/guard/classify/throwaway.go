package classify

import (
	"cmp"
	"path/filepath"
	"slices"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
)

// addedWorktree is a linked worktree that the line creates, and the directory that it was added from.
type addedWorktree struct{ path, from string }

// actsInThrowaway reports whether a local step of c, such as a commit, can touch only a throwaway repository.
func (s *scanner) actsInThrowaway(c call) bool {
	isRedirected := c.envValue("GIT_DIR GIT_WORK_TREE") != "" || shell.HasAnyArg(c.Args, "--git-dir --work-tree")
	// Text that cannot be parsed may have changed directory.
	return !s.inUnparsed && c.host == "" && !c.inContainer && !isRedirected && s.isThrowaway(c.Dir)
}

// isThrowaway reports whether dir is in a repository under the temporary directory that has nothing to do with the
// run's own. The directory need not exist yet.
func (s *scanner) isThrowaway(dir string) bool {
	for _, added := range slices.Backward(s.worktrees) {
		if fsutil.IsWithin(dir, added.path) {
			dir = added.from
		}
	}
	runDir := cmp.Or(s.RunDir, s.Worktree, s.Dir)
	if dir == "" || runDir == "" || !isTemp(dir) {
		return false
	}
	existing, dir := resolveExisting(dir)
	_, runDir = resolveExisting(runDir)
	own, found := repository(runDir), repository(existing)
	isForeign := func(path string) bool {
		return isTemp(path) && !fsutil.IsWithin(path, runDir) && !fsutil.IsWithin(path, own.Root) && !fsutil.IsWithin(path, own.CommonDir)
	}
	// A linked worktree shares its branches with the repository that it came from, wherever that is.
	return isForeign(dir) && (found.Root == "" || isForeign(found.CommonDir))
}

// mayMissDir reports whether a `cd` to dir may fail while the line goes on, in the directory where it began.
func (s *scanner) mayMissDir(dir string) bool {
	return s.hasSequence && !s.mayHaveMadeDir && !fsutil.Exists(dir)
}

// recordMadeDir notes a command that may create the directory that a later one enters.
func (s *scanner) recordMadeDir(c call) {
	name := c.Program()
	if shell.InList(name, "mkdir cp mv rsync tar unzip") || name == "git" && shell.HasAnyArg(c.Args, "init clone worktree") {
		s.mayHaveMadeDir = true
	}
}

// resolveExisting returns the deepest part of path that exists, and path, both without symbolic links.
func resolveExisting(path string) (existing, resolved string) {
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if existing, err := filepath.EvalSymlinks(dir); err == nil {
			return existing, existing + path[len(dir):]
		}
	}
	return "", path
}
