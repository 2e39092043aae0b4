package git_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/sys/git"
	"reanchor/internal/testkit/fixture"
)

func TestLargeFilesCannotCrowdOutASmallOne(t *testing.T) {
	dir := fixture.Repo(t, map[string]string{"kept.txt": "kept\n"})
	const large, size = 5, 2 << 20
	for i := range large {
		fixture.Write(t, filepath.Join(dir, fmt.Sprint("a", i)), strings.Repeat("a\n", size/2))
	}
	fixture.Write(t, filepath.Join(dir, "z"), "small\n")
	r, err := git.Find(dir)
	fixture.Must(t, err)
	s, err := r.Inspect(t.Context(), git.Options{})
	fixture.Must(t, err)
	if c := s.Changes; c[large-2].Patch == "" || c[large-1].Omitted != git.OmittedTooLarge || !strings.Contains(c[large].Patch, "+small") {
		t.Errorf("omitted: %q, %q, %q", c[large-2].Omitted, c[large-1].Omitted, c[large].Omitted)
	}
}

func TestCommittingManyFilesKeepsTheFingerprint(t *testing.T) {
	dir := fixture.Repo(t, map[string]string{"kept.txt": "kept\n"})
	for i := range 100 {
		fixture.Write(t, filepath.Join(dir, fmt.Sprint("file", i)), fmt.Sprintln(i))
	}
	r, err := git.Find(dir)
	fixture.Must(t, err)
	hashed, err := r.Fingerprint(t.Context())
	fixture.Must(t, err)
	fixture.Git(t, dir, "add", ".")
	fixture.Git(t, dir, "commit", "-m", "Add them")
	committed, err := r.Fingerprint(t.Context())
	fixture.Must(t, err)
	if len(hashed.Dirty) != 100 || hashed.All != committed.All {
		t.Errorf("%d new files give %s, and once committed %s", len(hashed.Dirty), hashed.All, committed.All)
	}
}
