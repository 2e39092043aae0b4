package restore

import (
	"context"
	"path/filepath"
	"strings"
	"sync"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/redact"
	"reanchor/internal/text/textfile"
)

// hiddenFiles returns a test for the files of a worktree that are secret or excluded. The rules of a worktree around it count too.
func (c Caller) hiddenFiles(ctx context.Context, index checkpointstore.Index, taken checkpointstore.Checkpoint, tree checkpointstore.Tree) func(string) bool {
	rules := sync.OnceValue(func() map[string]redact.Paths {
		byRoot := map[string]redact.Paths{}
		start, _ := c.find(index, Start)
		for _, outer := range taken.Trees {
			if isBelow(outer.Root, tree.Root) {
				byRoot[outer.Root] = c.withOldIgnoreFiles(ctx, c.Run.Config.Paths(outer.Root), outer, start.Tree(outer.Root))
			}
		}
		return byRoot
	})
	return func(path string) bool {
		for root, paths := range rules() {
			if relative, _ := fsutil.Below(root, filepath.Join(tree.Root, path)); paths.Hidden(relative) {
				return true
			}
		}
		return false
	}
}

// withOldIgnoreFiles adds the ignore files as they were, since the command that removed a file may have removed them too.
func (c Caller) withOldIgnoreFiles(ctx context.Context, paths redact.Paths, trees ...checkpointstore.Tree) redact.Paths {
	run := c.Run.Checkpoints()
	for _, tree := range trees {
		contents, err := run.Read(ctx, tree)
		for _, name := range redact.IgnoreFiles() {
			patterns := checkpointstore.LimitedText{Limit: maxDiffed}
			if version := contents.Version(name); err == nil && !version.IsDeleted() {
				err = copyVersion(ctx, run.Store(), contents, version, &patterns)
			}
			paths = paths.Excluding(strings.Split(strings.ReplaceAll(textfile.TrimBOM(patterns.String()), "\r\n", "\n"), "\n"))
		}
		if err != nil {
			return paths.Excluding([]string{"*"})
		}
	}
	return paths
}
