package weakening

import (
	"cmp"
	"slices"

	"reanchor/internal/sys/git/risk"
	"reanchor/internal/text/textfile"
)

const (
	// MaxFileSize is the size of the largest file that is compared.
	MaxFileSize = 1 << 20
	maxFiles    = 2000 // in one call of Read
)

// Work is what Compare looks at. Paths are relative to the repository's root.
type Work struct {
	Changed []string // with both names of a renamed file
	// Read returns files, which may be unchanged. It leaves out those that it cannot read.
	Read     func(paths []string) []File
	Commands []string // the command lines of the checks, as run from the root, which they call "/"
}

// A File is empty on the side where it does not exist.
type File struct{ Path, Before, After string }

// A Finding is one way in which one test, target or setting was weakened.
type Finding struct {
	File string
	Line int    // in the old file if the test is gone; 0 if there is none
	Kind string // one of config.WeakeningKinds
	What string // a phrase such as "newly skipped test"
	Name string // of the test, suite, target or setting; empty for the file as a whole
}

type Result struct {
	Findings []Finding
	// FewerTests is set if tests or rows of a table were removed in a way that is no finding.
	FewerTests bool
	// Balance is the number of tests and rows after the work, less the number before it.
	Balance int
}

// Compare reads nothing unless a test or a file that may define a check has changed.
func Compare(w Work) Result {
	w.Changed = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(w.Changed))), risk.Generated)
	r := compareTests(w)
	r.Findings = slices.Concat(r.Findings, compareSteps(w), compareSettings(w))
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	// Every test of a suite reports the suite's mark, and every way to a target reports that target.
	seen := map[Finding]bool{}
	r.Findings = filter(r.Findings, func(f Finding) bool {
		isNew := !seen[f]
		seen[f] = true
		return isNew
	})
	return r
}

// readChanged reads the changed files that pick accepts.
func (w Work) readChanged(pick func(path string) bool) []File {
	return w.read(filter(w.Changed, pick))
}

func (w Work) read(paths []string) (files []File) {
	if len(paths) == 0 || len(paths) > maxFiles { // With only some of them, a moved test would seem deleted.
		return nil
	}
	clean := func(raw string) string { return textfile.ToLF(textfile.Decode([]byte(raw))) }
	for _, f := range w.Read(paths) {
		if max(len(f.Before), len(f.After)) <= MaxFileSize {
			files = append(files, File{f.Path, clean(f.Before), clean(f.After)})
		}
	}
	return files
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// subtract returns the items of a that b lacks. An item of b cancels only one of a.
func subtract[T any](a, b []T, key func(T) string) []T {
	counts := map[string]int{}
	for _, item := range b {
		counts[key(item)]++
	}
	return filter(a, func(item T) bool {
		k := key(item)
		counts[k]--
		return counts[k] < 0
	})
}
