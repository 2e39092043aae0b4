package git

import (
	"context"
	"maps"
	"slices"
	"strings"
)

const maxStashes = "20"

// StashedSizes returns the sizes of the files that the newest stashes change or add, untracked ones included.
func (r Repo) StashedSizes(ctx context.Context) ([]int64, error) {
	g := r.runner()
	stashes, err := g.output(ctx, "log", "--walk-reflogs", "--ignore-missing", "--max-count="+maxStashes, "--format=%H %P", "refs/stash", "--")
	if err != nil || stashes == "" {
		return nil, err
	}
	for line := range strings.Lines(stashes) {
		// A stash's parents are HEAD, the index, and perhaps a root commit with the untracked files.
		if commits := strings.Fields(line); len(commits) > 2 {
			g.stdin += commits[0] + " " + commits[1] + "\n" + strings.Join(commits[3:], "") + "\n"
		}
	}
	changes, err := g.output(ctx, "diff-tree", "--stdin", "-r", "--root", "--no-commit-id", "--no-abbrev", "--diff-filter=AM")
	if err != nil {
		return nil, err
	}
	var blobs []string
	for line := range strings.Lines(changes) {
		if fields := strings.Fields(line); len(fields) > 3 { // :MODE MODE OLD NEW STATUS PATH
			blobs = append(blobs, fields[3])
		}
	}
	sizes, err := g.blobSizes(ctx, blobs)
	return slices.Sorted(maps.Values(sizes)), err
}
