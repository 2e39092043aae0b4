package report

import (
	"cmp"
	"maps"
	"slices"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/work/check"
	"reanchor/protocol"
)

// maxChangedFiles is how many files of a worktree are compared with those of other runs. `list` reads them for every run.
const maxChangedFiles = 1000

func newChanges(s *state.State, root string, files []string) protocol.Changes {
	changes := protocol.Changes{Root: root, Base: s.Repository(root).Head, Files: files[:min(len(files), maxChangedFiles)], FileCount: len(files)}
	if repo, err := git.At(root); err == nil {
		changes.Repo = repo.CommonDir
	}
	return changes
}

// changesOf returns what git shows to be the run's work, in each worktree that has any.
func changesOf(s *state.State, worktrees []Worktree) (all []protocol.Changes) {
	for _, w := range worktrees {
		if len(w.Files)+w.CommitCount == 0 {
			continue
		}
		changes := newChanges(s, w.Root, text.Map(w.Files, func(f check.File) string { return f.Path }))
		changes.CommitCount = w.CommitCount
		if w.Removed { // It was linked to the session's worktree.
			changes.Repo = cmp.Or(changes.Repo, newChanges(s, worktrees[0].Root, nil).Repo)
		}
		all = append(all, changes)
	}
	return all
}

// changesInJournal returns the files that the agent's calls are known to have changed. It starts no git.
func changesInJournal(s *state.State) (all []protocol.Changes) {
	files := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(s.Work.Files)) {
		var innermost, relative string // One worktree may lie inside another.
		for _, root := range s.Roots {
			if below, isBelow := fsutil.Below(root, path); isBelow && len(root) > len(innermost) {
				innermost, relative = root, below
			}
		}
		files[innermost] = append(files[innermost], relative)
	}
	for _, root := range s.Roots {
		if len(files[root]) > 0 {
			all = append(all, newChanges(s, root, files[root]))
		}
	}
	return all
}
