package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// maxBases bounds the diffs that a history full of merges can cost.
	maxBases = 6
	// maxReflog is how many of HEAD's latest moves are read.
	maxReflog = 5000
)

// MergeBase returns the commit at which HEAD left revision.
func (r Repo) MergeBase(ctx context.Context, revision string) (string, error) {
	out, err := r.runner().output(ctx, "merge-base", "--end-of-options", revision, "HEAD")
	if err != nil {
		return "", fmt.Errorf("cannot find where HEAD left %q (a shallow clone must fetch it first): %w", revision, err)
	}
	return strings.TrimSpace(out), nil
}

// Bases returns the commits that some work stands on: the one that it started from, and those that
// a pull, a merge or a switch brought in. What differs from all of them is the work's own.
// An empty start is an unborn branch. began may be zero.
func (r Repo) Bases(ctx context.Context, start, head string, began time.Time) ([]string, error) {
	bases := []string{start}
	if merging, err := readRegular(filepath.Join(r.GitDir, "MERGE_HEAD"), maxMetadata); err == nil {
		bases = append(bases, strings.Fields(string(merging))...)
	}
	if head == start || head == "" {
		return bases, nil
	}
	own, err := r.runner().ownCommits(ctx, start, head, began)
	if err != nil {
		return nil, fmt.Errorf("cannot tell which commits were made since %.12s, so only uncommitted lines are judged: %w", start, err)
	}
	seen := map[string]bool{}
	for queue := []string{head}; len(queue) > 0 && len(bases) < maxBases; queue = queue[1:] {
		commit := queue[0]
		if seen[commit] {
			continue
		}
		seen[commit] = true
		if parents, isOwn := own[commit]; isOwn {
			queue = append(queue, parents...)
		} else if !slices.Contains(bases, commit) {
			bases = append(bases, commit)
		}
	}
	return bases, nil
}

// ownCommits maps the commits that the work made to their parents. They are no older than the
// work, and either no remote has them or the reflog shows that they were made here.
func (g runner) ownCommits(ctx context.Context, start, head string, began time.Time) (map[string][]string, error) {
	span := head
	if start != "" {
		span = start + ".." + head
	}
	ask := func(args ...string) func() (string, error) {
		return async(ctx, "git "+args[0], func() (string, error) { return g.output(ctx, args...) })
	}
	awaitUnpushed := ask("rev-list", span, "--not", "--remotes", "--")
	awaitReflog := ask("log", "--walk-reflogs", "--format=%H %gs", fmt.Sprint("--max-count=", maxReflog), "HEAD", "--")
	commits, err := g.output(ctx, "rev-list", "--timestamp", "--parents", span, "--")
	if err != nil {
		return nil, err
	}
	unpushed, err := awaitUnpushed()
	if err != nil {
		return nil, err
	}
	reflog, err := awaitReflog()
	if err != nil {
		return nil, err
	}
	local := map[string]bool{}
	for hash := range strings.FieldsSeq(unpushed) {
		local[hash] = true
	}
	for move := range strings.Lines(reflog) {
		if hash, subject, _ := strings.Cut(move, " "); isCommitEntry(subject) {
			local[hash] = true
		}
	}
	own := map[string][]string{}
	for line := range strings.Lines(commits) {
		fields := strings.Fields(line) // the time, the commit, its parents
		if at, _ := strconv.ParseInt(fields[0], 10, 64); at >= began.Unix() && (local[fields[1]] || reflog == "") {
			own[fields[1]] = fields[2:]
		}
	}
	return own, nil
}

// isCommitEntry tells a reflog entry that made a commit from one that only moved to it.
func isCommitEntry(subject string) bool {
	action, detail, _ := strings.Cut(subject, ": ")
	verb, _, _ := strings.Cut(action, " ")
	_, step, _ := strings.Cut(action, " (")
	return slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, verb) ||
		slices.Contains([]string{"pick)", "continue)", "squash)", "fixup)", "reword)", "edit)"}, step) ||
		strings.HasPrefix(detail, "Merge made by")
}
