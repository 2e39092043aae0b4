package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/sys/git/risk"
	"reanchor/internal/text/redact"
)

const (
	MaxPatches    = 60 // files of one repository that get a patch
	maxPatchBytes = 32 << 10
	maxCommits    = 20
)

// The reasons why a Change has no patch.
const (
	OmittedHidden     = "secret or excluded"
	OmittedFiltered   = "stored through a git filter"
	OmittedGenerated  = "generated"
	OmittedBinary     = "binary"
	OmittedTooLarge   = "too large"
	OmittedIrregular  = "not a regular file"
	OmittedSubmodule  = "submodule"
	OmittedUnreadable = "unreadable"
	OmittedNoLines    = "no changed lines"
	OmittedFailed     = "diff failed"
	OmittedOverLimit  = "too many files"
)

type Options struct {
	Since     string // as for Repo.Commits
	Commits   bool   // list the commits after Since
	Committed bool   // compare with Since instead of HEAD, and make Since the snapshot's Head
	Paths     redact.Paths
	Surfaces  []risk.Surface
	Pushed    bool // compare HEAD with the remotes
	// Rank, if set, returns a number for each file. The lowest come first, also in getting a patch. A file with a
	// negative one is left out, and never read.
	Rank func(files []File) []int
}

// A Snapshot is the state of a repository, as a brief shows it.
type Snapshot struct {
	Root string `json:"root"`
	Head
	Operation   string   `json:"operation,omitempty"` // merge, rebase, am, cherry-pick, revert or bisect
	Push        Push     `json:"push,omitzero"`
	Commits     []Commit `json:"commits,omitempty"` // newest first
	CommitCount int      `json:"commit_count"`
	Changes     []Change `json:"changes"`            // by rank, then riskiest first
	Problems    []string `json:"problems,omitempty"` // what could not be read, and why
}

// A Change is a file with its difference from HEAD. It has either Patch or Omitted.
type Change struct {
	File
	Risk      risk.Level `json:"risk"`
	Patch     string     `json:"patch,omitempty"` // hunks only, masked and plain
	Truncated bool       `json:"truncated,omitempty"`
	Omitted   string     `json:"omitted,omitempty"`
}

type pendingChange struct {
	Change
	repo  int // an index into changeList.repos
	entry statusEntry
	rank  int
}

// Inspect fails only if the files cannot be listed. Any later failure is one of the Problems.
func (r Repo) Inspect(ctx context.Context, opts Options) (Snapshot, error) {
	awaitHistory := async(ctx, "git log", func() (history, error) {
		if !opts.Commits {
			return history{}, nil
		}
		return r.history(ctx, opts.Since, maxCommits)
	})
	awaitPush := async(ctx, "git rev-list", func() (Push, error) {
		if !opts.Pushed {
			return Push{}, nil
		}
		return r.Pushed(ctx)
	})
	list, err := async(ctx, "git status", func() (changeList, error) { return r.listChanges(ctx, opts) })()
	h, historyErr := awaitHistory()
	push, pushErr := awaitPush()
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Root: r.Root, Head: list.repos[0].head, Operation: list.operation, Commits: h.commits, CommitCount: h.total}
	problems := append(list.problems, historyErr)
	if pushErr == nil {
		s.Push = push
	} else {
		problems = append(problems, fmt.Errorf("cannot tell whether HEAD is pushed: %w", pushErr))
	}
	for i, t := range list.repos {
		problems = append(problems, t.attachPatches(ctx, list.needingPatch(i)))
	}
	for _, p := range list.changes {
		s.Changes = append(s.Changes, p.Change)
	}
	for _, err := range problems {
		if err != nil {
			s.Problems = append(s.Problems, redact.Line(err.Error()))
		}
	}
	return s, nil
}

// changeList holds sorted changes. Those with an empty Omitted still need a patch.
type changeList struct {
	repos     []repoStatus
	changes   []*pendingChange
	operation string
	problems  []error
}

func (r Repo) listChanges(ctx context.Context, opts Options) (changeList, error) {
	repos, problems, err := r.statusWithSubmodules(ctx, "")
	if err == nil && opts.Committed {
		repos[0], err = repos[0].sinceCommit(ctx, opts.Since)
	}
	if err != nil {
		return changeList{}, err
	}
	l := changeList{repos: repos, operation: r.Operation(), problems: problems}
	ranks := ranksOf(repos, opts.Rank)
	for i, t := range repos {
		own, err := t.ownPaths(ctx)
		if err != nil {
			return changeList{}, err
		}
		hidden := func(path string) bool { return path != "" && (opts.Paths.Hidden(t.prefix+path) || own.Hidden(path)) }
		for _, e := range t.entries {
			rank := ranks[0]
			ranks = ranks[1:]
			if rank < 0 {
				continue
			}
			p := &pendingChange{Change: Change{File: t.fileFromRoot(e)}, repo: i, entry: e, rank: rank}
			p.Risk = risk.Rank(p.Path, opts.Surfaces)
			switch {
			case hidden(e.Path) || hidden(e.From):
				p.Omitted = OmittedHidden
				if e.headBlob != "" {
					repos[i].hiddenBlobs = append(repos[i].hiddenBlobs, e.headBlob)
				}
			case e.State == Submodule:
				p.Omitted = OmittedSubmodule
			case t.attributes.Filter(e.Path) != "":
				p.Omitted = OmittedFiltered
			case risk.Generated(p.Path) && !opts.Paths.Included(p.Path):
				// A vendored billing module must not push the project's own code down the list.
				p.Omitted, p.Risk = OmittedGenerated, risk.Docs
			}
			l.changes = append(l.changes, p)
		}
	}
	slices.SortFunc(l.changes, func(a, b *pendingChange) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.Risk, b.Risk), cmp.Compare(a.sortRank(), b.sortRank()), strings.Compare(a.Path, b.Path))
	})
	room, largeBudget := MaxPatches, int64(maxLargeInput)
	for _, p := range l.changes {
		switch {
		case p.Omitted != "":
		case room <= 0:
			p.Omitted = OmittedOverLimit
		default:
			p.Omitted = repos[p.repo].omissionReason(p.entry, &largeBudget)
			if p.Omitted == "" {
				room--
			}
		}
	}
	return l, nil
}

func ranksOf(repos []repoStatus, rank func([]File) []int) []int {
	files := filesOf(repos)
	if rank == nil {
		return make([]int, len(files))
	}
	return rank(files)
}

// sortRank orders the files of one risk level, so that many new files cannot hide an edit.
func (p *pendingChange) sortRank() int {
	switch {
	case p.State == Conflicted:
		return 0
	case p.Omitted == OmittedGenerated:
		return 3
	case p.State == Untracked:
		return 2
	}
	return 1
}

func (l changeList) needingPatch(repo int) (wanted []*pendingChange) {
	for _, p := range l.changes {
		if p.repo == repo && p.Omitted == "" {
			wanted = append(wanted, p)
		}
	}
	return wanted
}
