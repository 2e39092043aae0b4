package git

import (
	"context"
	"slices"
	"strings"
)

// Renamed gives the name that git sees a vanished file to have moved to: in the index, or else in
// the last commit that touched it. It is empty if there is none, or git cannot tell.
func (r Repo) Renamed(ctx context.Context, path string) string {
	in := func(command string, args ...string) string {
		out, _ := r.runner().output(ctx, slices.Concat([]string{command, "-r", "-z", "-M", "--name-status", "--diff-filter=R"}, args, []string{"--"})...)
		for rename := range slices.Chunk(splitNUL(out), 3) { // score, from, to
			if len(rename) == 3 && rename[1] == path {
				return rename[2]
			}
		}
		return ""
	}
	if to := in("diff-index", "--cached", "HEAD"); to != "" {
		return to
	}
	out, err := r.runner().output(ctx, "rev-list", "-1", "HEAD", "--", path)
	if err != nil || len(out) == 0 {
		return ""
	}
	return in("diff-tree", "--no-commit-id", strings.TrimSpace(out))
}
