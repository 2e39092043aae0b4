package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/sys/git"
	"reanchor/protocol"
)

// work is what was done in a repository, told apart from what was there or came from elsewhere.
type work struct {
	since    string
	files    []File
	hits     []hit
	problems []error
}

func findWork(ctx context.Context, s Input) (w work) {
	var before protocol.Repository
	if s.Before != nil && s.Base == "" {
		before = *s.Before
	}
	var untouched map[string]bool
	var marksErr error
	var marking sync.WaitGroup
	marking.Go(func() { untouched, marksErr = untouchedSince(ctx, s.Repo, before) })
	tree, err := s.Repo.Worktree(ctx)
	marking.Wait()
	if w.addProblem(err) {
		return w
	}
	w.problems = tree.Problems
	w.addProblem(marksErr)

	bases := []string{cmp.Or(s.Base, tree.Head.Commit)}
	if s.Base == "" {
		start := tree.Head.Commit
		if s.Before != nil {
			start = before.Head
		}
		if found, err := s.Repo.Bases(ctx, start, tree.Head.Commit, s.Began); !w.addProblem(err) {
			bases = found
		}
	}
	if bases[0] != tree.Head.Commit {
		w.since = bases[0]
	}

	var states map[string]string
	for i, base := range bases {
		c := compare(ctx, s, tree, base, untouched)
		w.problems = append(w.problems, c.problems...)
		if i == 0 {
			states, w.hits = c.states, c.hits
			continue
		}
		maps.DeleteFunc(states, func(path, _ string) bool { return c.states[path] == "" })
		also := multisetOf(c.hits, hit.locationKey)
		w.hits = slices.DeleteFunc(w.hits, func(h hit) bool { return !also.remove(h.locationKey()) })
	}
	known := multisetOf(before.Known, func(digest string) string { return digest })
	w.hits = slices.DeleteFunc(w.hits, func(h hit) bool { return known.remove(h.digest()) })
	slices.SortStableFunc(w.hits, func(a, b hit) int { return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })

	for _, f := range tree.Files {
		if states[f.Path] == "" || f.State == git.Conflicted || f.State == git.Submodule {
			states[f.Path] = f.State
		}
	}
	for _, path := range before.Dirty {
		if states[path] == "" && before.Head == tree.Head.Commit {
			states[path] = reverted
		}
	}
	for path, state := range states {
		w.files = append(w.files, File{Path: path, State: state, Before: untouched[path]})
	}
	return w
}

func (w *work) addProblem(err error) bool {
	if err != nil {
		w.problems = append(w.problems, err)
	}
	return err != nil
}

// untouchedSince gives the files that were dirty before the run and are just as they were.
func untouchedSince(ctx context.Context, r git.Repo, before protocol.Repository) (map[string]bool, error) {
	if len(before.Dirty) == 0 || len(before.Marks) != len(before.Dirty) {
		return nil, nil
	}
	now, err := r.Fingerprint(ctx)
	untouched := map[string]bool{}
	for i, path := range before.Dirty {
		untouched[path] = now.Dirty[path] == before.Marks[i]
	}
	return untouched, err
}

// multiset is a set that may hold a key several times.
type multiset map[string]int

func multisetOf[T any](items []T, key func(T) string) multiset {
	c := multiset{}
	for _, item := range items {
		c[key(item)]++
	}
	return c
}

// remove removes key once, and reports whether it was there.
func (c multiset) remove(key string) bool {
	if c[key] == 0 {
		return false
	}
	c[key]--
	return true
}
