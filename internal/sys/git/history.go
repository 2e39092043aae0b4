package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/text/redact"
)

var errNoBase = errors.New("the starting commit is no longer in the repository; see `git log` and `git reflog`")

// A Commit's subject is masked and on one line.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
}

// Commits returns the newest limit commits in since..HEAD. An empty since means an unborn branch.
func (r Repo) Commits(ctx context.Context, since string, limit int) ([]Commit, error) {
	h, err := async(ctx, "git log", func() (history, error) { return r.history(ctx, since, limit) })()
	return h.commits, err
}

type history struct {
	commits []Commit
	total   int
}

func (r Repo) history(ctx context.Context, since string, limit int) (history, error) {
	head, err := r.Head(ctx)
	if err != nil || head.Commit == "" || head.Commit == since {
		return history{}, err
	}
	g, revisions := r.runner(), head.Commit
	if since != "" {
		revisions = since + ".." + head.Commit
	}
	log, err := g.output(ctx, "log", "-z", "--encoding=UTF-8", "--format=%H %s", fmt.Sprint("--max-count=", max(limit, 0)), "--end-of-options", revisions, "--")
	if err != nil {
		// Asking only now spares most briefs a process.
		if _, baseErr := g.output(ctx, "rev-parse", "-q", "--verify", "--end-of-options", since+"^{commit}"); since != "" && foundNothing(baseErr) {
			err = fmt.Errorf("cannot list the commits since %.12s: %w", redact.Line(since), errNoBase)
		}
		return history{}, err
	}
	var h history
	for _, record := range splitNUL(log) {
		hash, subject, _ := strings.Cut(record, " ")
		h.commits = append(h.commits, Commit{hash, redact.Text(redact.Line(subject))})
	}
	h.total = len(h.commits)
	if h.total < limit {
		return h, nil
	}
	count, err := g.output(ctx, "rev-list", "--count", "--end-of-options", revisions, "--")
	if err != nil {
		return history{}, err
	}
	h.total, err = strconv.Atoi(strings.TrimSpace(count))
	return h, err
}

func (r Repo) FilesBetween(ctx context.Context, from, to string) ([]string, error) {
	if from == to || from == "" || to == "" {
		return nil, nil
	}
	out, err := r.runner().output(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", from, to, "--")
	return splitNUL(out), err
}

// CommittedSince lists the files in the newest 1,000 commits since a time. A file may repeat.
func (r Repo) CommittedSince(ctx context.Context, since time.Time) ([]string, error) {
	if head, err := r.Head(ctx); err != nil || head.Commit == "" {
		return nil, err
	}
	out, err := r.runner().output(ctx, "log", "-z", "--format=", "--name-only", "--no-renames", "--max-count=1000",
		"--since="+since.UTC().Format(time.RFC3339), "HEAD", "--")
	return splitNUL(out), err
}

// Renamed returns the new name of a moved file, from the index or else from the last commit that touched it. It
// returns "" if git finds none.
func (r Repo) Renamed(ctx context.Context, path string) string {
	findIn := func(command string, args ...string) string {
		args = slices.Concat([]string{command, "-r", "-z", "-M", "--name-status", "--diff-filter=R"}, args, []string{"--"})
		out, _ := r.runner().output(ctx, args...)
		for rename := range slices.Chunk(splitNUL(out), 3) { // score, from, to
			if len(rename) == 3 && rename[1] == path {
				return rename[2]
			}
		}
		return ""
	}
	if to := findIn("diff-index", "--cached", "HEAD"); to != "" {
		return to
	}
	out, err := r.runner().output(ctx, "rev-list", "-1", "HEAD", "--", path)
	if err != nil || len(out) == 0 {
		return ""
	}
	return findIn("diff-tree", "--no-commit-id", strings.TrimSpace(out))
}

const (
	maxBases  = 6 // each costs a diff
	maxReflog = 5000
)

// MergeBase returns the commit at which HEAD forked from revision.
func (r Repo) MergeBase(ctx context.Context, revision string) (string, error) {
	out, err := r.runner().output(ctx, "merge-base", "--end-of-options", revision, "HEAD")
	if err != nil {
		return "", fmt.Errorf("cannot find where HEAD diverged from %q (a shallow clone must fetch it first): %w", revision, err)
	}
	return strings.TrimSpace(out), nil
}

// Bases returns the commits that some work is based on: start, and those that a pull, merge or switch brought in.
// A line that differs from all of them was changed by the work. An empty start means an unborn branch. began may
// be zero.
func (r Repo) Bases(ctx context.Context, start, head string, began time.Time) ([]string, error) {
	bases := []string{start}
	if merging, err := readRegular(filepath.Join(r.GitDir, "MERGE_HEAD"), maxMetadata); err == nil {
		bases = append(bases, strings.Fields(string(merging))...)
	}
	if head == start || head == "" {
		return bases, nil
	}
	own, err := r.ownCommits(ctx, start, head, began)
	if err != nil {
		return nil, fmt.Errorf("cannot tell which commits were made since %.12s, so only uncommitted lines are checked: %w", start, err)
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

// WithoutRewinds drops those of a result of Bases that are ancestors of its start. On one branch, such a commit means
// that later ones were dropped, as by `git reset`, and not that anything came in.
func (r Repo) WithoutRewinds(ctx context.Context, bases []string) []string {
	return slices.DeleteFunc(slices.Clone(bases), func(base string) bool { return base != bases[0] && r.hasAncestor(ctx, bases[0], base) })
}

// ownCommits maps the commits that the work made to their parents. They are no older than the
// work, and either no remote has them or the reflog shows that they were made here.
func (r Repo) ownCommits(ctx context.Context, start, head string, began time.Time) (map[string][]string, error) {
	g, span := r.runner(), head
	if start != "" {
		span = start + ".." + head
	}
	ask := func(args ...string) func() (string, error) {
		return async(ctx, "git "+args[0], func() (string, error) { return g.output(ctx, args...) })
	}
	awaitUnpushed := ask("rev-list", span, "--not", "--remotes", "--")
	awaitReflog := ask("log", "--walk-reflogs", "--format=%H %gs", fmt.Sprint("--max-count=", maxReflog), "HEAD", "--")
	commits, err := g.output(ctx, "rev-list", "--timestamp", "--parents", span, "--")
	unpushed, unpushedErr := awaitUnpushed()
	reflog, reflogErr := awaitReflog()
	if err := cmp.Or(err, unpushedErr, reflogErr); err != nil {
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

// isCommitEntry reports whether a reflog entry made a commit, and did not only move HEAD.
func isCommitEntry(subject string) bool {
	action, detail, _ := strings.Cut(subject, ": ")
	verb, _, _ := strings.Cut(action, " ")
	_, step, _ := strings.Cut(action, " (")
	return slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, verb) ||
		slices.Contains([]string{"pick)", "continue)", "squash)", "fixup)", "reword)", "edit)"}, step) ||
		strings.HasPrefix(detail, "Merge made by")
}
