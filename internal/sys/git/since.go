package git

import (
	"context"
	"time"
)

// HandoffPath is where a worktree has its handoff. It describes the work and is no part of it, so a
// Fingerprint leaves it out: writing it does not make a passing check stale.
const HandoffPath = ".context/handoff.md"

// CommittedSince lists the files of the commits made from that time on, in the newest 1,000. A file may repeat.
func (r Repo) CommittedSince(ctx context.Context, since time.Time) ([]string, error) {
	if head, err := r.Head(ctx); err != nil || head.Commit == "" {
		return nil, err
	}
	out, err := r.runner().output(ctx, "log", "-z", "--format=", "--name-only", "--no-renames", "--max-count=1000",
		"--since="+since.UTC().Format(time.RFC3339), "HEAD", "--")
	return splitNUL(out), err
}
