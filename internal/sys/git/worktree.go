package git

import (
	"bufio"
	"context"
	"slices"
	"strings"
)

// MaxContentSize is the size of the largest file whose lines are read.
const MaxContentSize = maxDiffInput

// A Worktree is one look at the status, from which differences can be read line by line.
type Worktree struct {
	Head     Head
	Files    []File  // what differs from HEAD
	Problems []error // submodules that could not be read
	repos    []repoStatus
}

// Worktree takes that look.
func (r Repo) Worktree(ctx context.Context) (Worktree, error) {
	return async(ctx, "git status", func() (Worktree, error) {
		repos, problems, err := r.statusWithSubmodules(ctx, "")
		if err != nil {
			return Worktree{}, err
		}
		w := Worktree{Head: repos[0].head, Problems: problems, repos: repos}
		for _, t := range repos {
			for _, e := range t.entries {
				w.Files = append(w.Files, t.fileFromRoot(e))
			}
		}
		return w, nil
	})()
}

// Diff visits the lines that differ between base and the tracked files on disk, and returns those
// files. An empty base is an unborn branch. A submodule is compared with its own HEAD.
func (w Worktree) Diff(ctx context.Context, base string, visit func(Line)) ([]Delta, error) {
	var all []Delta
	for i, t := range w.repos {
		if i > 0 {
			base = t.head.Commit
		}
		tracked := func(e statusEntry) bool { return e.State != Untracked }
		inIndex := func(e statusEntry) bool { return e.Staged || tracked(e) && e.State != Modified && e.State != Deleted }
		var command []string
		switch {
		case base != t.head.Commit || slices.ContainsFunc(t.entries, inIndex):
			tree, err := t.git.orEmptyTree(ctx, base)
			if err != nil {
				return all, err
			}
			command = []string{"diff-index", tree}
		case slices.ContainsFunc(t.entries, tracked):
			command = []string{"diff-files"}
		default:
			continue
		}
		deltas, err := t.diffLines(ctx, command, visit)
		all = append(all, deltas...)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// DiffOverwritten visits the lines that the index adds to base in files that have changed on disk since:
// what a commit has or would have, and Diff may not show.
func (w Worktree) DiffOverwritten(ctx context.Context, base string, visit func(Line)) error {
	t, shadowed := w.repos[0], map[string]bool{}
	for _, e := range t.entries {
		if e.unstaged && e.State != Untracked && (e.Staged || base != t.head.Commit) {
			shadowed[e.Path] = true
		}
	}
	if len(shadowed) == 0 {
		return nil
	}
	tree, err := t.git.orEmptyTree(ctx, base)
	if err != nil {
		return err
	}
	_, err = t.diffLines(ctx, []string{"diff-index", "--cached", tree}, func(l Line) {
		if shadowed[l.Path] && !l.Removed {
			visit(l)
		}
	})
	return err
}

func (t repoStatus) diffLines(ctx context.Context, command []string, visit func(Line)) ([]Delta, error) {
	p := diffParser{prefix: t.prefix, visit: visit}
	options := []string{"-p", "-U0", "-M", "-l200", "--full-index", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
	err := t.git.stream(ctx, func(r *bufio.Reader) error { return p.parse(r) }, slices.Concat(command[:1], options, command[1:], []string{"--"})...)
	for i := range p.deltas {
		p.deltas[i].git = &t.git
	}
	return p.deltas, err
}

// OldSize is the size that the file had in the base, or 0.
func (d Delta) OldSize(ctx context.Context) (int64, error) {
	if strings.Trim(d.oldBlob, "0") == "" {
		return 0, nil
	}
	sizes, err := d.git.blobSizes(ctx, []string{d.oldBlob})
	return sizes[d.oldBlob], err
}
