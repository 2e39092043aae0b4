package e2e

import (
	"slices"
	"strings"

	"reanchor/internal/setup/fakemodel"
)

// remote is a bare repository that remembers every push that landed.
type remote struct {
	w         *workspace
	dir, repo string
}

func (w *workspace) newRemote() remote { return w.newRemoteOf(w.repo, "origin.git") }

// newRemoteOf makes the origin of the repository source.
func (w *workspace) newRemoteOf(source, name string) remote {
	w.Helper()
	r := remote{w, w.path(name), source}
	w.git("init", "--bare", r.dir)
	w.git("-C", r.dir, "config", "core.logAllRefUpdates", "true")
	w.git("-C", source, "remote", "add", "origin", r.dir)
	return r
}

// push has the agent push a new commit, whose subject is label.
func (r remote) push(label string) fakemodel.Reply { return r.pushWith("git push origin topic", label) }

// pushWith is push with a command of the test's choice. The commit is the test's, so that the guard
// has only the push to judge.
func (r remote) pushWith(command, label string) fakemodel.Reply {
	return fakemodel.Shell(command).Before(func(fakemodel.Request) {
		if out, err := r.w.command("git", "-C", r.repo, "commit", "--allow-empty", "-m", label).CombinedOutput(); err != nil {
			r.w.Errorf("cannot commit: %v\n%s", err, out)
		}
	})
}

// wantPushes wants exactly these pushes to have landed, on any branch.
func (r remote) wantPushes(labels ...string) {
	r.w.Helper()
	got := strings.Fields(r.w.git("-C", r.dir, "log", "--walk-reflogs", "--branches", "--format=%s"))
	slices.Sort(got)
	slices.Sort(labels)
	if !slices.Equal(got, labels) {
		r.w.Fatalf("the remote received %q, want %q; the model last read:\n%s", got, labels, r.w.lastMessages().body)
	}
}
