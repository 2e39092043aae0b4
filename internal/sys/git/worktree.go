package git

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/text/textfile"
)

// MaxContentSize is the size of the largest file whose lines are read.
const MaxContentSize = maxDiffInput

// A Worktree is a status from which differences can be read line by line.
type Worktree struct {
	Head     Head
	Files    []File  // what differs from HEAD
	Problems []error // submodules that could not be read
	repos    []repoStatus
}

// Worktree lists what differs from HEAD, including untracked files and edits in submodules.
func (r Repo) Worktree(ctx context.Context) (Worktree, error) {
	return async(ctx, "git status", func() (Worktree, error) {
		repos, problems, err := r.statusWithSubmodules(ctx, "")
		if err != nil {
			return Worktree{}, err
		}
		return Worktree{Head: repos[0].head, Files: filesOf(repos), Problems: problems, repos: repos}, nil
	})()
}

func filesOf(repos []repoStatus) (files []File) {
	for _, t := range repos {
		files = slices.Grow(files, len(t.entries))
		for _, e := range t.entries {
			files = append(files, t.fileFromRoot(e))
		}
	}
	return files
}

// Tracked returns those of the paths that are in the index.
func (r Repo) Tracked(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	index, err := r.runner().readIndex(ctx)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, found := slices.BinarySearchFunc(index, path, func(e indexEntry, path string) int { return strings.Compare(e.path, path) })
		return !found
	}), err
}

// Diff visits the lines that differ between base and the tracked files on disk, and returns those
// files. An empty base is an unborn branch. A submodule is compared with its own HEAD. A file under a filter has no lines.
func (w Worktree) Diff(ctx context.Context, base string, visit func(Line)) ([]Delta, error) {
	var all []Delta
	for i, t := range w.repos {
		if i > 0 {
			base = t.head.Commit
		}
		var command []string
		switch {
		case base != t.head.Commit || slices.ContainsFunc(t.entries, statusEntry.needsDiffIndex):
			tree, err := t.git.orEmptyTree(ctx, base)
			if err != nil {
				return all, err
			}
			command = []string{"diff-index", tree}
		case slices.ContainsFunc(t.entries, statusEntry.isTracked):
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

// DiffOverwritten visits the lines that the index adds to base, in files that have since changed on disk. A commit
// has or would have those lines, but Diff may not show them.
func (w Worktree) DiffOverwritten(ctx context.Context, base string, visit func(Line)) error {
	t, overwritten := w.repos[0], map[string]bool{}
	for _, e := range t.entries {
		if e.unstaged && e.isTracked() && (e.Staged || base != t.head.Commit) {
			overwritten[e.Path] = true
		}
	}
	if len(overwritten) == 0 {
		return nil
	}
	tree, err := t.git.orEmptyTree(ctx, base)
	if err != nil {
		return err
	}
	_, err = t.diffLines(ctx, []string{"diff-index", "--cached", tree}, func(l Line) {
		if overwritten[l.Path] && !l.Removed {
			visit(l)
		}
	})
	return err
}

func (t repoStatus) diffLines(ctx context.Context, command []string, visit func(Line)) ([]Delta, error) {
	p := diffParser{prefix: t.prefix, visit: visit, isFiltered: func(path string) bool { return t.attributes.Filter(path) != "" }}
	options := []string{"-p", "-U0", "-M", "-l200", "--full-index", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
	err := t.git.stream(ctx, p.parse, slices.Concat(command[:1], options, command[1:], []string{"--"})...)
	p.deltas = slices.DeleteFunc(p.deltas, func(d Delta) bool {
		return d.State == Modified && !d.modeDiffers && d.oldBlob != "" && d.oldBlob == t.unchanged[strings.TrimPrefix(d.Path, t.prefix)]
	})
	for i := range p.deltas {
		p.deltas[i].git = &t.git
	}
	return p.deltas, err
}

// OldSize returns the file's size in the base, or 0.
func (d Delta) OldSize(ctx context.Context) (int64, error) {
	if !isBlobID(d.oldBlob) {
		return 0, nil
	}
	sizes, err := d.git.blobSizes(ctx, []string{d.oldBlob})
	return sizes[d.oldBlob], err
}

// A Line was added or removed. Its text is raw: neither masked nor stripped.
type Line struct {
	Path    string
	Number  int // in the old file if Removed
	Hunk    int // the same for lines that replace each other
	Removed bool
	Text    string
}

// A Delta is a file that differs from a base.
type Delta struct {
	File
	oldBlob     string
	modeDiffers bool
	git         *runner
}

// A diffParser parses a diff without context lines, one line at a time.
type diffParser struct {
	prefix string
	visit  func(Line)
	// isFiltered picks the files whose lines cannot be compared with what git has stored.
	isFiltered func(path string) bool

	deltas           []Delta
	inHunk, skips    bool
	hunk             int
	oldLine, newLine int
}

func (p *diffParser) parse(r *bufio.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 2*MaxContentSize)
	for lines.Scan() {
		line := lines.Text()
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			path := pathInDiffHeader(names)
			p.deltas, p.inHunk = append(p.deltas, Delta{File: File{Path: p.prefix + path, State: Modified}}), false
			continue
		}
		if len(p.deltas) == 0 {
			continue
		}
		switch d := &p.deltas[len(p.deltas)-1]; {
		case strings.HasPrefix(line, "@@ -"):
			if !p.inHunk {
				p.skips = p.isFiltered(strings.TrimPrefix(d.Path, p.prefix))
			}
			before, after, _ := strings.Cut(line[len("@@ -"):], " +")
			p.inHunk, p.hunk, p.oldLine, p.newLine = true, p.hunk+1, leadingNumber(before), leadingNumber(after)
		case !p.inHunk:
			d.readHeader(line, p.prefix)
		case p.skips:
		case strings.HasPrefix(line, "+"):
			p.visit(Line{d.Path, p.newLine, p.hunk, false, textfile.TrimBOM(line[1:])})
			p.newLine++
		case strings.HasPrefix(line, "-"):
			p.visit(Line{d.Path, p.oldLine, p.hunk, true, textfile.TrimBOM(line[1:])})
			p.oldLine++
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read the diff: %w", err)
	}
	return nil
}

func (d *Delta) readHeader(line, prefix string) {
	if name, ok := strings.CutPrefix(line, "rename from "); ok {
		d.From, d.State = prefix+unquotePath(name), Renamed
	} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
		d.Path = prefix + unquotePath(name)
	} else if blobs, ok := strings.CutPrefix(line, "index "); ok {
		d.oldBlob, _, _ = strings.Cut(blobs, "..")
	} else if strings.HasPrefix(line, "old mode ") {
		d.modeDiffers = true
	} else if strings.HasPrefix(line, "new file ") {
		d.State = Added
	} else if strings.HasPrefix(line, "deleted file ") {
		d.State = Deleted
	}
}

func leadingNumber(s string) int {
	n, _ := strconv.Atoi(s[:len(s)-len(strings.TrimLeft(s, "0123456789"))])
	return n
}
