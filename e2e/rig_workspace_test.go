package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/testkit/fixture"
)

const (
	// waitTimeout bounds each wait. Only a failing test uses it up, and OpenCode's screen can need
	// most of a minute of processor time, on a core that it shares.
	waitTimeout  = 4 * time.Minute
	pollInterval = 50 * time.Millisecond
)

// workspace is one test's home, repository, state directory and model.
type workspace struct {
	*testing.T
	agent agentSpec
	model *fakemodel.Model

	dir, home, repo, state string
	env                    []string
}

// newWorkspace returns a workspace, and lets the test run in parallel. Its repository has one
// commit, on the branch "topic".
func newWorkspace(t *testing.T) *workspace {
	t.Parallel()
	return serialWorkspace(t)
}

func serialWorkspace(t *testing.T) *workspace {
	w := &workspace{T: t}
	// Not t.TempDir: its names are too long for sockets, and would show the test's name in briefs.
	dir, err := os.MkdirTemp("", "e2e")
	w.must(err)
	w.dir, err = filepath.EvalSymlinks(dir)
	w.must(err)
	t.Cleanup(w.cleanUp)
	w.home, w.repo, w.state = w.path("home"), w.path("repo"), w.path("state")
	w.mkdir("../tmp")
	w.useNewModel()

	w.write("~/.gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	w.write("app.txt", "first line\n")
	w.write("docs/rules.md", "Amounts are in cents.\n")
	w.git("init", "--initial-branch=topic")
	w.commit()
	return w
}

func (w *workspace) useNewModel() {
	model, err := fakemodel.Start()
	w.must(err)
	w.Cleanup(func() { _ = model.Close() })
	env, err := model.PrepareHome(w.home, w.repo)
	w.must(err)
	w.model = model
	w.env = append(env, "TMPDIR="+w.path("tmp"), "REANCHOR_STATE_DIR="+w.state, "GIT_CONFIG_NOSYSTEM=1")
	// In a short session, Bun's optimising compilers take a third of the time and save none.
	w.setEnv("BUN_JSC_useDFGJIT=0", "BUN_JSC_useFTLJIT=0")
	w.prependPath(agentsDir())
}

// setEnv sets NAME=VALUE for the programs that start from now on.
func (w *workspace) setEnv(variables ...string) { w.env = append(w.env, variables...) }

// prependPath sets PATH to dirs, followed by the PATH of the tests themselves.
func (w *workspace) prependPath(dirs ...string) {
	w.setEnv("PATH=" + strings.Join(append(dirs, os.Getenv("PATH")), ":"))
}

// otherTerminal returns a workspace with the same repository and state, but its own home and model.
func (w *workspace) otherTerminal(name string) *workspace {
	other := *w
	other.home = w.path(name)
	other.useNewModel()
	return &other
}

// cleanUp kills the test's processes, which all work inside w.dir, and removes that directory.
func (w *workspace) cleanUp() {
	w.eventually("the test's processes to end", func() bool {
		pids := processesIn(w.dir)
		killAll(pids)
		return len(pids) == 0
	})
	if w.Failed() {
		w.logJournals()
	}
	w.must(os.RemoveAll(w.dir))
}

func (w *workspace) must(err error) {
	w.Helper()
	fixture.Must(w, err)
}

func (w *workspace) eventually(what string, done func() bool) {
	w.Helper()
	for began := time.Now(); !done(); {
		waited := time.Since(began)
		if waited > waitTimeout {
			w.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(min(pollInterval+waited/8, 8*pollInterval)) // Back off, since done may start processes.
	}
}

// path returns the path of a scratch file outside the repository.
func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

// resolve returns the path of a file. A relative name starts at the repository, so "../" leads to the scratch
// files. "~/" is the home.
func (w *workspace) resolve(name string) string {
	if inHome, found := strings.CutPrefix(name, "~/"); found {
		return filepath.Join(w.home, inHome)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.repo, name)
}

func (w *workspace) write(name, text string) {
	fixture.Write(w, w.resolve(name), text)
}

func (w *workspace) writeScript(name, text string) {
	w.write(name, text)
	w.must(os.Chmod(w.resolve(name), 0o700))
}

func (w *workspace) read(name string) string {
	w.Helper()
	return fixture.ReadFile(w, w.resolve(name))
}

func (w *workspace) git(args ...string) string {
	w.Helper()
	return w.mustRun("git", args...).stdout
}

func (w *workspace) commit() {
	w.git("add", ".")
	w.git("commit", "-m", "Start")
}

func appendTo(t testing.TB, path, data string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	fixture.Must(t, err)
	defer file.Close()
	_, err = file.WriteString(data)
	fixture.Must(t, err)
}

func (w *workspace) exists(name string) bool { return fsutil.Exists(w.resolve(name)) }

func (w *workspace) mkdir(name string) { w.must(os.MkdirAll(w.resolve(name), 0o700)) }

func (w *workspace) awaitFile(name string) {
	w.Helper()
	w.eventually("the file "+name, func() bool {
		info, err := os.Stat(w.resolve(name))
		return err == nil && info.Size() > 0
	})
}

func (w *workspace) awaitInFile(name, text string) {
	w.Helper()
	w.eventually(text+" in "+name, func() bool {
		data, _ := os.ReadFile(w.resolve(name))
		return strings.Contains(string(data), text)
	})
}

// onlyMatch returns the file in dir that matches pattern. There must be exactly one.
func (w *workspace) onlyMatch(dir, pattern string) string {
	w.Helper()
	found, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(found) != 1 {
		w.Fatalf("%s in %s: %v, %v", pattern, dir, found, err)
	}
	return found[0]
}

// projectFile returns the path of a file in reanchor's own source tree.
func (w *workspace) projectFile(name string) string {
	path, err := filepath.Abs(filepath.Join("..", name))
	w.must(err)
	return path
}

// requireNamespace skips the test unless unshare succeeds with args.
func (w *workspace) requireNamespace(args ...string) {
	if err := w.command("unshare", args...).Run(); err != nil {
		w.Skipf("needs Linux namespaces: %v", err)
	}
}

// requireTool finds a program, or skips the test.
func (w *workspace) requireTool(name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		w.Skipf("needs %s; PATH=$(scripts/install-tools):$PATH has all but the system's own", name)
	}
	return path
}
