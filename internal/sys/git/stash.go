package git

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/fsutil"
)

const maxStashes = 20

// Stashes returns the commits of `git stash list`, newest first. It reads git's files, and starts git only for a reftable.
func (r Repo) Stashes(ctx context.Context) (commits []string) {
	if fsutil.Exists(filepath.Join(r.CommonDir, "reftable")) {
		log, _ := r.runner().output(ctx, "log", "--walk-reflogs", "--ignore-missing", "--format=%H", "refs/stash", "--")
		return strings.Fields(log)
	}
	log, _ := readRegular(filepath.Join(r.CommonDir, "logs/refs/stash"), maxMetadata) // Without a stash there is no file.
	for line := range strings.Lines(string(log)) {
		if fields := strings.Fields(line); len(fields) > 1 { // OLD NEW AUTHOR TIME SUBJECT
			commits = append(commits, fields[1])
		}
	}
	slices.Reverse(commits)
	return commits
}

// Stashed returns the files that a stash changes or adds, untracked ones included. It also works for a dropped one.
func (r Repo) Stashed(ctx context.Context, commit string) (Written, error) {
	parts, err := r.stashParts(ctx, commit)
	all := Written{Commit: commit, Files: map[string]WrittenFile{}}
	for _, part := range parts {
		all.Time = part.Time
		maps.Copy(all.Files, part.Files)
	}
	return all, err
}

// StashedSizes returns the sizes of the files in the newest stashes.
func (r Repo) StashedSizes(ctx context.Context) ([]int64, error) {
	stashes := r.Stashes(ctx)
	parts, err := r.stashParts(ctx, stashes[:min(len(stashes), maxStashes)]...)
	if err != nil {
		return nil, err
	}
	var blobs []string
	for _, part := range parts {
		for _, blob := range part.Files {
			blobs = append(blobs, blob.ID)
		}
	}
	sizes, err := r.runner().blobSizes(ctx, blobs)
	return slices.Sorted(maps.Values(sizes)), err
}

// stashParts reads the commits of each stash: the index, the tracked files, and the untracked ones if there are any.
func (r Repo) stashParts(ctx context.Context, stashes ...string) ([]Written, error) {
	if len(stashes) == 0 {
		return nil, nil
	}
	choice := []string{"--no-walk=unsorted"}
	for _, stash := range stashes {
		choice = append(choice, stash+"^2", stash, stash+"^3")
	}
	return r.written(ctx, choice...)
}
