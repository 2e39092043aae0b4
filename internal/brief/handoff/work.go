package handoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/work/check"
	"reanchor/internal/work/probe"
)

const (
	maxCommits = 5
	maxCounted = 500 // the most files that are read to count their lines
	// These are shown when there is no branch.
	detached     = "HEAD"
	noRepository = "none"
)

// work is a run's changes on disk. Without a run, it is what differs from HEAD.
type work struct {
	root, branch, commit string
	changes              []change // riskiest first
	commits              []commit // newest first
	earlier              []string // uncommitted from before the run, and untouched by it
	problem              string
	isUntouched          func(path string) bool // for an untracked file that must not be named
}

type change struct {
	path, state    string
	line           int // the first that changed, or 0 if the file has none to show
	added, removed int
	uncommitted    bool
	edited         time.Time
}

type commit struct {
	git.Commit
	changes []change
}

func branchOf(head git.Head) string { return cmp.Or(head.Branch, detached) }

func readWork(ctx context.Context, run probe.Run) work {
	w := work{root: store.Worktree(run.Dir), branch: noRepository, isUntouched: func(string) bool { return false }}
	input, err := run.CheckInputForAgent()
	if err == nil {
		err = w.read(git.WithCache(ctx), input)
	}
	if err != nil && !errors.Is(err, git.ErrNone) {
		w.problem = err.Error()
	}
	return w
}

func (w *work) read(ctx context.Context, input check.Input) error {
	r := input.Repo
	head, err := r.Head(ctx)
	if err != nil {
		return err
	}
	w.branch, w.commit = branchOf(head), head.Commit
	input.Script = false
	result := check.Run(ctx, input) // This separates the run's own files from those that a pull brought.
	tree, err := r.Worktree(ctx)
	if err != nil {
		return err
	}
	w.isUntouched = input.Hidden(ctx, tree.Files)
	base := cmp.Or(result.Since, head.Commit)
	if input.Before != nil && input.Before.Head == "" {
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
	commits, err := r.Commits(ctx, base, maxCommits)
	for _, c := range commits {
		paths, failed := r.FilesBetween(ctx, c.Hash+"^", c.Hash) // This fails for the first commit, which has all the files.
		own := slices.DeleteFunc(slices.Clone(w.changes), func(c change) bool { return failed == nil && !slices.Contains(paths, c.path) })
		if len(own) > 0 {
			w.commits = append(w.commits, commit{c, own})
		}
	}
	return err
}

// withLine counts a line of the diff. The first added line is cited in preference to a removed one.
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

func (w work) diffSummary() string {
	var added, removed, uncommitted int
	for _, c := range w.changes {
		added, removed = added+c.added, removed+c.removed
		if c.uncommitted {
			uncommitted++
		}
	}
	if len(w.changes) == 0 {
		return ""
	}
	return fmt.Sprintf("%s, +%d -%d, %d uncommitted", text.Count(len(w.changes), "file"), added, removed, uncommitted)
}

// keyFiles lists the changed files, riskiest first, then the documents that were read, then earlier work.
func (w work) keyFiles(run probe.Run) (files []string) {
	for _, c := range w.changes {
		if c.state == git.Deleted {
			continue
		}
		detail := c.state
		if run.Config.Handoff.IncludeGitDiff && c.added+c.removed > 0 {
			detail += fmt.Sprintf(", +%d -%d", c.added, c.removed)
		}
		files = append(files, code(c.path)+" ("+detail+")")
	}
	for _, d := range slices.Backward(run.State.Documents) {
		rel, err := filepath.Rel(w.root, d.Path)
		inTree := err == nil && filepath.IsLocal(rel)
		changed := slices.ContainsFunc(w.changes, func(c change) bool { return c.path == rel })
		if inTree && !changed && rel != Path && fsutil.Exists(d.Path) {
			files = append(files, code(rel)+" (read)")
		}
	}
	for _, file := range w.earlier[:min(len(w.earlier), maxChanged)] {
		if fsutil.Exists(filepath.Join(w.root, file)) && !slices.Contains(files, code(file)+" (read)") {
			files = append(files, code(file)+" (uncommitted from before)")
		}
	}
	return files[:min(len(files), int(run.Config.Handoff.MaxKeyFiles), maxLines)]
}

var citation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?:[\\pL_][\\pL\\pN_.\\])+-]*|`[^`]+)(?::L?|#L)[0-9]+")
})

// withCitation cites the changes that a finished item names, or else the last change before it was noted.
func (w work) withCitation(words string, at time.Time) string {
	var named []change
	var latest change
	for _, c := range w.changes {
		switch {
		case strings.Contains(words, c.path+":") && citation().MatchString(words):
			return words
		case c.line == 0:
		case strings.Contains(words, path.Base(c.path)):
			named = append(named, c)
		case latest.path == "" || !c.edited.After(at) && (c.edited.After(latest.edited) || latest.edited.After(at)):
			latest = c
		}
	}
	if len(named) > 0 {
		return words + " " + cite("", named)
	}
	return words + " " + cite("nearest change: ", []change{latest})
}

func cite(label string, changes []change) string {
	var places []string
	for _, c := range changes {
		if c.line > 0 && len(places) < 2 {
			places = append(places, c.location())
		}
	}
	if len(places) == 0 {
		return uncited
	}
	return "(" + label + strings.Join(places, ", ") + ")"
}

func (c change) location() string { return code(fmt.Sprintf("%s:%d", c.path, c.line)) }

func (c change) describe() string {
	switch {
	case c.state == git.Deleted:
		return "Deleted " + code(c.path) + " " + uncited
	case c.line == 0:
		return "Changed " + code(c.path) + " " + uncited
	case c.state == git.Added || c.state == git.Untracked:
		return "Added " + c.location()
	}
	return "Changed " + c.location()
}
