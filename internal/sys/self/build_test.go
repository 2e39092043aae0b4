package self

import (
	"os"
	"testing"
)

func TestWithoutAHomeNothingInTheWorkingDirectoryCountsAsABuild(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", "")
	t.Setenv("XDG_DATA_HOME", "")
	if err := os.MkdirAll(".local/share/reanchor/builds/0123abcd", 0o700); err != nil {
		t.Fatal(err)
	}
	EachUnused(func(dir string) { t.Errorf("%s would be removed", dir) })
}
