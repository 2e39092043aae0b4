package checkpoint

import (
	"slices"
	"sync"
	"time"

	"reanchor/internal/store/checkpointstore"
)

// AtStart returns a function that reads the files of a worktree that were uncommitted at its first checkpoint.
func (r Run) AtStart(root string) func(path string) (content []byte, exists, known bool) {
	const maxSize = 4 << 20
	saved := sync.OnceValue(func() (files checkpointstore.Files) {
		index, _ := r.Index() // SavedWork reports the error.
		if moments := momentsSince(index, r.State(), root, time.Time{}); len(moments) > 0 {
			files, _ = r.Store().List(moments[0].tree.List) // Without it, the commit that the run began on stands in.
		}
		return files
	})
	return func(path string) (content []byte, exists, known bool) {
		f, wasDirty := saved().Find(path)
		if f.Owner == checkpointstore.TheRun {
			return nil, false, false
		}
		if !f.IsSaved() {
			return nil, false, wasDirty && f.IsDeleted()
		}
		text, err := r.Store().ReadAll(f.ID, maxSize)
		return []byte(text), true, err == nil
	}
}

// LastTree returns a worktree as the latest checkpoint with it has it, or a zero Tree.
func (r Run) LastTree(root string) checkpointstore.Tree {
	index, _ := r.Index() // SavedWork reports the error.
	for _, c := range slices.Backward(index.Checkpoints) {
		if tree := c.Tree(root); tree.Root != "" {
			return tree
		}
	}
	return checkpointstore.Tree{}
}
