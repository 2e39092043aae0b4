package probe

import (
	"context"
	"path/filepath"
	"slices"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
)

// Changes lists the files that differ between two moments, as far as the model may be told of them.
type Changes struct {
	Paths   []string // the run's own first
	Origins map[string]Origin
	Unnamed bool // some other file has changed too
}

// ChangesSince compares an earlier worktree with the present one.
func (r Run) ChangesSince(ctx context.Context, before, now state.Tree, origins Origins) Changes {
	repo, err := git.Find(now.Root)
	if before.Root == "" || before.Root != now.Root || before.Digest == now.Digest || err != nil {
		return Changes{}
	}
	changed := now.ChangedSince(before)
	// A file that is no longer dirty may have been untracked, and since then deleted or ignored.
	clean := slices.DeleteFunc(slices.Clone(changed), func(path string) bool {
		_, isDirty := origins.Of[path]
		_, isOwn := r.State.Work.Files[filepath.Join(now.Root, path)]
		return isDirty || isOwn
	})
	tracked, _ := repo.Tracked(ctx, clean)                        // After an error, none is named.
	committed, _ := repo.FilesBetween(ctx, before.Head, now.Head) // The text names HEAD anyway.
	isCut := max(len(before.Dirty), len(now.Dirty)) >= maxDirtyInTurn

	c, hidden := Changes{Origins: origins.Of}, false
	for _, path := range changed {
		switch {
		case origins.Hides(path), slices.Contains(clean, path) && !slices.Contains(tracked, path):
			hidden = hidden || !isCut && !slices.Contains(committed, path)
		case isCut && origins.Of[path] == Earlier: // It has only entered or left one of the lists.
		default:
			c.Paths = append(c.Paths, path)
		}
	}
	slices.SortStableFunc(c.Paths, func(a, b string) int { return origins.Of[a].rank() - origins.Of[b].rank() })
	named := c.Paths
	for _, path := range committed {
		if !slices.Contains(named, path) && !origins.Hides(path) {
			c.Paths = append(c.Paths, path)
		}
	}
	// Where git hides untracked files, some change in every turn.
	c.Unnamed = (hidden || len(c.Paths) == 0) && !repo.HidesUntracked(ctx)
	return c
}
