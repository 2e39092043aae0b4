package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/sys/fsutil"
)

// The states of a File.
const (
	Modified   = "modified"
	Added      = "added"
	Deleted    = "deleted"
	Renamed    = "renamed"
	Untracked  = "untracked"
	Conflicted = "conflicted"
	Submodule  = "submodule"
)

// A File differs from HEAD. A changed submodule is one File, followed by those inside it.
type File struct {
	Path   string `json:"path"`
	From   string `json:"from,omitempty"` // the path before a rename
	State  string `json:"state"`
	Staged bool   `json:"staged,omitempty"` // some of the change is in the index
}

// repoStatus is the status of one repository, without its submodules.
type repoStatus struct {
	git     runner
	head    Head
	prefix  string // from the outermost root: empty, or ending in a slash
	entries []statusEntry
	ignored []string
	// hiddenBlobs are the blobs in HEAD of the changed files that must not be shown.
	hiddenBlobs []string
	attributes  *Attributes
	// unchanged has the blobs in the index of the filtered files that only seem to differ from them.
	unchanged map[string]string
}

// statusEntry is a line of git status. Its paths are relative to its own repository.
type statusEntry struct {
	File
	headBlob  string // empty if HEAD does not have the file
	indexBlob Blob
	unstaged  bool
	// onlyContentDiffers is set for a regular file that has the mode that it has in the index, but other bytes.
	onlyContentDiffers bool
}

func (e statusEntry) isTracked() bool { return e.State != Untracked }

// needsDiffIndex reports whether `git diff-files` would miss part of the change.
func (e statusEntry) needsDiffIndex() bool {
	return e.Staged || e.isTracked() && e.State != Modified && e.State != Deleted
}

func (t repoStatus) fileFromRoot(e statusEntry) File {
	e.Path = t.prefix + e.Path
	if e.From != "" {
		e.From = t.prefix + e.From
	}
	return e.File
}

// statusWithSubmodules returns r's status and then each submodule's. It opens the submodules itself, because git
// would run the filters that are configured in them.
func (r Repo) statusWithSubmodules(ctx context.Context, prefix string) (repos []repoStatus, problems []error, err error) {
	top, err := r.status(ctx)
	if err != nil {
		return nil, nil, err
	}
	top.prefix = prefix
	var index []indexEntry
	if fsutil.Exists(filepath.Join(r.Root, ".gitmodules")) {
		index, err = top.git.readIndex(ctx)
		if err != nil {
			problems = append(problems, err)
		}
	}
	for _, link := range index {
		if !link.submodule {
			continue
		}
		sub, err := r.openNested(link.path)
		var inner []repoStatus
		var innerProblems []error
		if err == nil {
			inner, innerProblems, err = sub.statusWithSubmodules(ctx, prefix+link.path+"/")
		}
		if err != nil && !errors.Is(err, ErrNone) {
			problems = append(problems, fmt.Errorf("cannot read submodule %q: %w", prefix+link.path, err))
		}
		listed := slices.ContainsFunc(top.entries, func(e statusEntry) bool { return e.Path == link.path })
		if !listed && err == nil && len(inner[0].entries) > 0 {
			top.entries = append(top.entries, statusEntry{File: File{Path: link.path, State: Submodule}})
		}
		repos, problems = append(repos, inner...), append(problems, innerProblems...)
	}
	return append([]repoStatus{top}, repos...), problems, nil
}

func (r Repo) status(ctx context.Context) (repoStatus, error) {
	return cached(ctx, r.Root, func() (repoStatus, error) {
		g, err := r.worktreeRunner(ctx)
		if err != nil {
			return repoStatus{}, err
		}
		out, err := g.output(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
			"--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty", "--find-renames")
		if err != nil {
			return repoStatus{}, err
		}
		t, err := parseStatus(splitNUL(out))
		if err != nil {
			return repoStatus{}, err
		}
		t.git, t.attributes = g, r.attributes(ctx)
		t, err = t.withoutFalseChanges(ctx)
		t.entries = slices.Clip(t.entries)
		return t, err
	})
}

func parseStatus(lines []string) (t repoStatus, err error) {
	t.entries = make([]statusEntry, 0, len(lines))
	for i := 0; i < len(lines); i++ {
		kind, rest, _ := strings.Cut(lines[i], " ")
		var columns int
		switch kind {
		case "#":
			if name, value, _ := strings.Cut(rest, " "); name == "branch.oid" && value != "(initial)" {
				t.head.Commit = value
			} else if name == "branch.head" && value != "(detached)" {
				t.head.Branch = value
			}
			continue
		case "?":
			t.entries = append(t.entries, statusEntry{File: File{Path: rest, State: Untracked}, unstaged: true})
			continue
		case "!":
			t.ignored = append(t.ignored, rest)
			continue
		case "1":
			columns = 8
		case "2":
			columns = 9
		case "u":
			columns = 10
		}
		fields := strings.SplitN(rest, " ", columns)
		lacksOldPath := kind == "2" && i+1 == len(lines)
		if columns == 0 || len(fields) != columns || len(fields[0]) != 2 || lacksOldPath {
			return repoStatus{}, fmt.Errorf("cannot parse the output of git status: %.80q", lines[i])
		}
		xy, blob := fields[0], fields[5]
		e := statusEntry{File: File{Path: fields[columns-1], State: stateOf(xy, fields[1]), Staged: xy[0] != '.'}, unstaged: xy[1] != '.'}
		e.indexBlob = blobOf(fields[3], fields[6])
		e.onlyContentDiffers = xy[1] == 'M' && fields[3] == fields[4] && strings.HasPrefix(fields[3], "100")
		switch kind {
		case "2":
			i++
			e.From = lines[i]
		case "u":
			e.State, e.Staged, blob = Conflicted, false, fields[7]
		}
		if isBlobID(blob) && fields[1][0] != 'S' {
			e.headBlob = blob
		}
		t.entries = append(t.entries, e)
	}
	return t, nil
}

// isBlobID rejects the zeros with which git marks a missing file.
func isBlobID(id string) bool { return strings.Trim(id, "0") != "" }

func stateOf(xy, submodule string) string {
	switch {
	case strings.HasPrefix(submodule, "S"):
		return Submodule
	case strings.Contains(xy, "D"):
		return Deleted
	case strings.Contains(xy, "R"):
		return Renamed
	case strings.Contains(xy, "A"):
		return Added
	}
	return Modified
}

// sinceCommit returns the status as if HEAD were still base, so that later commits count as changes.
func (t repoStatus) sinceCommit(ctx context.Context, base string) (repoStatus, error) {
	from, err := t.git.orEmptyTree(ctx, base)
	if err != nil {
		return t, err
	}
	deltas, err := t.diffLines(ctx, []string{"diff-index", from}, func(Line) {})
	t.head.Commit = base
	t.entries = slices.DeleteFunc(slices.Clone(t.entries), statusEntry.isTracked)
	for _, d := range deltas {
		e := statusEntry{File: d.File}
		e.Staged = true // so that the patch is made from base, and not from the index
		if isBlobID(d.oldBlob) {
			e.headBlob = d.oldBlob
		}
		t.entries = append(t.entries, e)
	}
	return t, err
}

type cacheKey struct{}

// WithCache returns a context in which a worktree's status and fingerprint are each read only once.
func WithCache(ctx context.Context) context.Context {
	if ctx.Value(cacheKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, cacheKey{}, new(sync.Map))
}

// cached calls read once per WithCache context. Callers must not change the result.
func cached[T any](ctx context.Context, root string, read func() (T, error)) (T, error) {
	cache, shared := ctx.Value(cacheKey{}).(*sync.Map)
	if !shared {
		return read()
	}
	type key struct{ root string } // a type of its own for each T
	first, _ := cache.LoadOrStore(key{root}, sync.OnceValues(read))
	return first.(func() (T, error))()
}
