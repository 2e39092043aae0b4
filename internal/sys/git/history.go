package git

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"reanchor/internal/text/redact"
)

// errNoBase means that the commit to count from is gone, so nobody can tell which commits are new.
var errNoBase = errors.New("the starting commit is no longer in the repository; see `git log` and `git reflog`")

// A Commit's subject is masked and on one line.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
}

// Commits returns the newest limit commits that HEAD has and since has not, and
// how many there are in all. An empty since stands for a branch that was unborn.
func (r Repo) Commits(ctx context.Context, since string, limit int) (commits []Commit, total int, err error) {
	h, err := async(ctx, "git log", func() (history, error) { return r.history(ctx, since, limit) })()
	return h.commits, h.total, err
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
		base, err := g.output(ctx, "rev-parse", "-q", "--verify", "--end-of-options", since+"^{commit}")
		if foundNothing(err) {
			return history{}, fmt.Errorf("cannot list the commits since %.12s: %w", redact.Line(since), errNoBase)
		} else if err != nil {
			return history{}, err
		}
		revisions = strings.TrimSpace(base) + ".." + head.Commit
	}
	log, err := g.output(ctx, "log", "-z", "--encoding=UTF-8", "--format=%H %s", fmt.Sprint("--max-count=", max(limit, 0)), revisions, "--")
	if err != nil {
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
	count, err := g.output(ctx, "rev-list", "--count", revisions, "--")
	if err != nil {
		return history{}, err
	}
	h.total, err = strconv.Atoi(strings.TrimSpace(count))
	return h, err
}
