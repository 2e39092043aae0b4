package e2e

import (
	"slices"
	"strings"

	"reanchor/internal/setup/fakemodel"
)

const (
	// sourceFile is the code of the project that addProject makes.
	sourceFile = "total.c"
	doneClaim  = "Done: all tests pass."
)

// addProject commits sourceFile and a `make test` that fails while it contains "bug".
func (w *workspace) addProject() {
	w.Helper()
	w.write(sourceFile, "int total;\n")
	w.write("Makefile", "test:\n\t@if grep -q bug "+sourceFile+"; then echo \"FAIL: total is $$((7*13))\"; exit 1; fi\n")
	w.commit()
}

// setRepoAuthor lets Gemini commit, which hides the user's own git settings from its commands.
func (w *workspace) setRepoAuthor() {
	w.git("config", "user.name", "test")
	w.git("config", "user.email", "test@example.com")
}

func addDeclaration(name string) fakemodel.Reply {
	return sh("echo 'int " + name + ";' >> " + sourceFile)
}

// addConflict puts conflict markers at the second line of sourceFile.
func addConflict() fakemodel.Reply {
	return sh(`printf '%s\n' '<<<<<<< ours' 'int a;' '=======' 'int b;' '>>>>>>> theirs' >> ` + sourceFile)
}

func fixSource() fakemodel.Reply { return sh("echo 'long total;' > " + sourceFile) }
func makeTest() fakemodel.Reply  { return sh("make test") }
func claimDone() fakemodel.Reply { return say(doneClaim) }

// remote is a bare repository that logs every push.
type remote struct {
	w         *workspace
	dir, repo string
}

func (w *workspace) newRemote() remote { return w.newRemoteOf(w.repo, "origin.git") }

// newRemoteOf creates the origin of repo.
func (w *workspace) newRemoteOf(repo, name string) remote {
	w.Helper()
	r := remote{w, w.path(name), repo}
	w.git("init", "--bare", r.dir)
	w.git("-C", r.dir, "config", "core.logAllRefUpdates", "true")
	w.git("-C", repo, "remote", "add", "origin", r.dir)
	return r
}

// push has the agent push a new commit, whose subject is label.
func (r remote) push(label string) fakemodel.Reply { return r.pushWith("git push origin topic", label) }

// pushWith is push with another command. The test makes the commit, so that the guard sees only the push.
func (r remote) pushWith(command, label string) fakemodel.Reply {
	return sh(command).Before(func() {
		if out, err := r.w.command("git", "-C", r.repo, "commit", "--allow-empty", "-m", label).CombinedOutput(); err != nil {
			r.w.Errorf("cannot commit: %v\n%s", err, out)
		}
	})
}

// wantPushes checks that exactly these pushes arrived, on any branch.
func (r remote) wantPushes(labels ...string) {
	r.w.Helper()
	got := strings.Fields(r.w.git("-C", r.dir, "log", "--walk-reflogs", "--branches", "--format=%s"))
	slices.Sort(got)
	slices.Sort(labels)
	if !slices.Equal(got, labels) {
		r.w.Fatalf("the remote received %q, want %q; the model last read:\n%s", got, labels, r.w.lastMessages().body)
	}
}

func (r remote) branches() namedText {
	return r.w.expect("the remote's branch list", r.w.git("-C", r.dir, "branch", "--format=%(refname:short)"))
}

func (w *workspace) wantGitStatus(want string) {
	w.Helper()
	w.expect("git status", w.git("status", "--porcelain", "--ignored")).equals(want)
}
