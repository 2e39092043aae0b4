package git

import (
	"context"
	"slices"
	"strings"
)

// sinceCommit is the tree as if HEAD were still base, so that what was committed since counts as changed.
func (t repoStatus) sinceCommit(ctx context.Context, base string) (repoStatus, error) {
	from, err := t.git.orEmptyTree(ctx, base)
	if err != nil {
		return t, err
	}
	deltas, err := t.diffLines(ctx, []string{"diff-index", from}, func(Line) {})
	t.head.Commit = base
	t.entries = slices.DeleteFunc(slices.Clone(t.entries), func(e statusEntry) bool { return e.State != Untracked })
	for _, d := range deltas {
		e := statusEntry{File: d.File}
		e.Staged = true // so that the patch is made from base, and not from the index
		if strings.Trim(d.oldBlob, "0") != "" {
			e.headBlob = d.oldBlob
		}
		t.entries = append(t.entries, e)
	}
	return t, err
}
