package handoff

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/check"
	"reanchor/internal/work/probe"
)

const (
	maxCommits = 5
	// maxCounted is how many new files are read to count their lines.
	maxCounted = 500
	// What stands for the branch where there is none.
	detached     = "HEAD"
	noRepository = "none"
)

// work is what the disk shows of a run, or with no run what differs from HEAD.
type work struct {
	root, branch, commit string
	changes              []change // riskiest first
	commits              []commit // newest first
	earlier              []string // uncommitted from before the run, and untouched by it
	problem              string
}

type change struct {
	path, state string
	// line is the first that changed, or 0 if the file has none to show.
	line, added, removed int
	uncommitted          bool
	edited               time.Time
}

type commit struct {
	git.Commit
	changes []change
}

func branchOf(head git.Head) string { return cmp.Or(head.Branch, detached) }

func readWork(ctx context.Context, run probe.Run) work {
	w := work{root: store.Worktree(run.Dir), branch: noRepository}
	checked, err := run.CheckInput()
	if err == nil {
		err = w.read(ctx, checked)
	}
	if err != nil && !errors.Is(err, git.ErrNone) {
		w.problem = err.Error()
	}
	return w
}

func (w *work) read(ctx context.Context, run check.Input) error {
	r := run.Repo
	head, err := r.Head(ctx)
	if err != nil {
		return err
	}
	w.branch, w.commit = branchOf(head), head.Commit
	run.Script = false
	result := check.Run(ctx, run) // It tells the run's own files from those that a pull brought.
	tree, err := r.Worktree(ctx)
	if err != nil {
		return err
	}
	base := cmp.Or(result.Since, head.Commit)
	if run.Before != nil && run.Before.Head == "" {
		base = result.Since
	}
	found := map[string]change{}
	_, err = tree.Diff(ctx, base, func(l git.Line) { found[l.Path] = found[l.Path].withLine(l) })
	for _, f := range tree.Files {
		c := found[f.Path]
		c.uncommitted = true
		found[f.Path] = c
	}
	for _, f := range result.Files {
		c := found[f.Path]
		if f.Before {
			w.earlier = append(w.earlier, f.Path)
			continue
		}
		if f.Path == Path || c == (change{}) && f.State == "reverted" {
			continue
		}
		c.path, c.state = f.Path, f.State
		if info, err := os.Lstat(filepath.Join(r.Root, f.Path)); err == nil {
			c.edited = info.ModTime()
		}
		if len(w.changes) < maxCounted {
			c.countLines(r)
		}
		w.changes = append(w.changes, c)
	}
	if err != nil || base == head.Commit {
		return err
	}
	commits, _, err := r.Commits(ctx, base, maxCommits)
	for _, c := range commits {
		paths, failed := r.FilesBetween(ctx, c.Hash+"^", c.Hash) // The first commit has no parent, and all the files.
		own := slices.DeleteFunc(slices.Clone(w.changes), func(c change) bool { return failed == nil && !slices.Contains(paths, c.path) })
		if len(own) > 0 {
			w.commits = append(w.commits, commit{c, own})
		}
	}
	return err
}

// withLine prefers the first added line to the place of a removed one.
func (c change) withLine(l git.Line) change {
	if c.line == 0 || !l.Removed && c.added == 0 {
		c.line = l.Number
	}
	if l.Removed {
		c.removed++
	} else {
		c.added++
	}
	return c
}

// countLines counts a new file's lines, and keeps the cited line within the file.
func (c *change) countLines(r git.Repo) {
	content, _ := r.Content(c.path) // A file that cannot be read has no line to cite.
	lines := 0
	for range strings.Lines(content) {
		lines++
	}
	if c.state == git.Untracked {
		c.line, c.added = 1, lines
	}
	c.line = min(c.line, lines)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
