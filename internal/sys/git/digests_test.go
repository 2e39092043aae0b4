package git

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func TestFingerprintOfManyUntrackedFilesFollowsTheirContent(t *testing.T) {
	r, err := Find(fixture.Repo(t, map[string]string{".gitattributes": "* text\n"}))
	fixture.Must(t, err)
	r.CacheDir = t.TempDir()
	for i := range manyFiles + 10 {
		fixture.Write(t, filepath.Join(r.Root, fmt.Sprintf("data/%d.csv", i)), fmt.Sprint(i, "\r\n"))
	}
	fixture.AwaitFileClock(t)
	digest := func() string {
		fingerprint, err := r.Fingerprint(t.Context())
		fixture.Must(t, err)
		return fingerprint.All
	}
	first := digest()
	if known := len(readDigests(r.digestFile())); known != manyFiles+10 {
		t.Fatalf("%d digests are remembered", known)
	}

	path := filepath.Join(r.Root, "data/1.csv")
	before, err := os.Stat(path)
	fixture.Must(t, err)
	fixture.Write(t, path, "7\r\n")
	fixture.Must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	if digest() == first {
		t.Error("a change that kept the size and the time of a file was missed")
	}
	fixture.Write(t, path, "1\r\n")
	fixture.Must(t, os.Truncate(r.digestFile(), 1000))
	damaged := digest()
	fixture.Git(t, r.Root, "add", ".")
	fixture.Git(t, r.Root, "commit", "-qm", "Data")
	if committed := digest(); damaged != first || committed != first {
		t.Errorf("got %s with a damaged cache and %s after a commit, want %s", damaged, committed, first)
	}
}
