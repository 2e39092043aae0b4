package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
)

// slowlyReadGit exits with its output still open on the first call, so os/exec has not waited for it yet.
const slowlyReadGit = `#!/bin/sh
mkdir "$DIR/called" 2>/dev/null || exec "$GIT" "$@"
"$GIT" "$@"
status=$?
cat "$DIR/release" &
echo $$ >"$DIR/pid"
exit $status
`

func TestReaperLeavesGitItsExitStatus(t *testing.T) {
	repository, dir := fixture.Repo(t, nil), t.TempDir()
	git, err := exec.LookPath("git")
	fixture.Must(t, err)
	fixture.Must(t, os.WriteFile(filepath.Join(dir, "git"), []byte(slowlyReadGit), 0o700))
	for _, name := range []string{"pid", "release"} {
		fixture.Must(t, syscall.Mkfifo(filepath.Join(dir, name), 0o600))
	}
	t.Setenv("DIR", dir)
	t.Setenv("GIT", git)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

	digest := make(chan string)
	go func() { digest <- probe.Worktree(t.Context(), repository).Digest }()
	written, err := os.ReadFile(filepath.Join(dir, "pid"))
	fixture.Must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(written)))
	fixture.Must(t, err)
	fixture.Eventually(t, "git to exit", func() bool { return procs.IsZombie(pid) })
	ReapOrphans(0)
	fixture.Write(t, filepath.Join(dir, "release"), "")
	if <-digest == "" {
		t.Error("the probe of the worktree failed")
	}
}
