package classify

import (
	"os"
	"path/filepath"
	"testing"

	"reanchor/internal/testkit/fixture"
)

// Every repository here is under the temporary directory, the run's own too.
func TestThrowawayRepositories(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	own, scratch := fixture.Repo(t, map[string]string{"api/a": ""}), fixture.Repo(t, nil)
	linked, link, nested := filepath.Join(fixture.Dir(t), "linked"), filepath.Join(fixture.Dir(t), "link"), filepath.Join(own, "nested")
	fixture.Git(t, own, "worktree", "add", "-q", linked)
	fixture.Git(t, own, "init", "-q", nested)
	if err := os.Symlink(own, link); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, runDir, dir, line, want string }{
		{"the agent is in it", own, scratch, "git commit -m a; git reset --hard", "-"},
		{"the line enters it", own, own, "cd " + scratch + "; git branch -D a", "-"},
		{"it is removed", own, scratch, "rm -rf " + scratch, "-"},
		{"a push from it", own, scratch, "git push", "push"},
		{"no directory of the run is known", "", scratch, "git commit -m a", "commit"},
		{"the run's own", own, own, "git commit -m a", "commit"},
		{"the run's own, from the throwaway", own, scratch, "git -C " + own + " reset --hard", "delete"},
		{"the run's own is removed", own, scratch, "rm -rf " + own, "delete"},
		{"the run began in a subdirectory", filepath.Join(own, "api"), own, "git commit -m a", "commit"},
		{"a linked worktree", own, linked, "git commit -m a", "commit"},
		{"a new directory in a linked worktree", own, own, "cd " + linked + "/new && git commit -m a", "commit"},
		{"the run began in the linked worktree", linked, own, "git commit -m a", "commit"},
		{"a symbolic link", own, scratch, "cd " + link + " && git commit -m a", "commit"},
		{"a repository beneath the run", own, nested, "git commit -m a", "commit"},
		{"the run began above it", filepath.Dir(scratch), scratch, "git commit -m a", "commit"},
		{"a line that cannot be parsed", own, scratch, "cd " + own + "; git reset --hard '", "delete"},
	} {
		if got := actions(Command(c.line, Place{Dir: c.dir, Worktree: c.dir, RunDir: c.runDir})); len(got) != 1 || got[0] != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}
