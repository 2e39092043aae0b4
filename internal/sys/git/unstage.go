package git

import (
	"context"
	"strings"
)

// Unstage gives paths the index entries that HEAD has. It is the only function here that writes to a repository.
func (r Repo) Unstage(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	g, err := r.worktreeRunner(ctx)
	if err != nil {
		return err
	}
	g.stdin = strings.Join(paths, "\x00")
	_, err = g.output(ctx, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}
