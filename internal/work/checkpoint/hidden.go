package checkpoint

import (
	"path"
	"slices"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/ignore"
	"reanchor/internal/text/redact"
)

// noteExcluded keeps the rules that hide the saved files: the lines of the agents' ignore files, and the paths that a
// filter may encrypt. A command that removes such a file may remove the rule too.
func (t *taker) noteExcluded(worktrees []*worktree) {
	for _, w := range worktrees {
		var encrypted []string
		lists, isRead, attributes := redact.IgnoreFiles(w.Root, "."), map[string]bool{".": true}, w.repo.Attributes()
		for _, f := range w.files {
			for dir := path.Dir(f.Path); !isRead[dir]; dir = path.Dir(dir) {
				lists, isRead[dir] = append(lists, redact.IgnoreFiles(w.Root, dir)...), true
			}
			if attributes.MayEncrypt(f.Path) {
				encrypted = append(encrypted, ignore.Literal(f.Path))
			}
		}
		if added := withoutKnown(encrypted, t.index.Excluded); len(added) > 0 {
			lists = append(lists, added)
		}
		for _, lines := range lists {
			if !slices.ContainsFunc(t.index.Excluded, func(known []string) bool { return slices.Equal(known, lines) }) {
				t.index.Excluded = append(t.index.Excluded, lines)
			}
		}
	}
}

func withoutKnown(lines []string, known [][]string) []string {
	if len(lines) == 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(slices.Concat(known...)))
	return slices.DeleteFunc(lines, func(line string) bool {
		_, isKnown := slices.BinarySearch(sorted, line)
		return isKnown
	})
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
