package git

import (
	"bufio"
	"os"
	"path/filepath"
	"testing"
)

// A helper that git starts can outlive it, and on a busy machine our own reading can be as late.
func TestGitSucceedsThoughItsStandardErrorStaysOpen(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\n(while test -d \"${0%/*}\"; do sleep 0.1; done) >/dev/null &\necho whole\n"
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	var line string
	err := runner{root: dir}.stream(t.Context(), func(out *bufio.Reader) (err error) {
		line, err = out.ReadString('\n')
		return err
	}, "status")
	if err != nil || line != "whole\n" {
		t.Errorf("read %q, %v", line, err)
	}
}
