package checkpoint

import (
	"slices"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/redact"
)

// noteIgnoreFiles keeps the lines of the agents' ignore files, because a command that removes an excluded file may remove them too.
func (t *taker) noteIgnoreFiles(worktrees []*worktree) {
	for _, w := range worktrees {
		for _, lines := range redact.IgnoreFiles(w.Root) {
			if !slices.ContainsFunc(t.index.Excluded, func(known []string) bool { return slices.Equal(known, lines) }) {
				t.index.Excluded = append(t.index.Excluded, lines)
			}
		}
	}
}

// SecretOrExcluded returns a test for the files of a worktree that are secret, or have been excluded at any time in the run.
func (r Run) SecretOrExcluded(index checkpointstore.Index, root string) func(path string) bool {
	paths := r.Config.Paths(root)
	for _, lines := range index.Excluded {
		paths = paths.Excluding(lines)
	}
	prefixes := []string{""}
	for _, outer := range r.Roots { // The rules of a worktree around it count too.
		if below, isInside := fsutil.Below(outer, root); isInside && outer != "" && below != "." {
			prefixes = append(prefixes, below+"/")
		}
	}
	return func(path string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return paths.Hidden(prefix + path) })
	}
}
