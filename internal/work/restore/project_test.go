package restore

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
)

// project is a repository with a run in it.
type project struct {
	*testing.T
	Caller
}

// newProject runs script in a repository that has a.txt, run.sh and src/b.txt in its one commit.
func newProject(t *testing.T, script string) *project {
	t.Setenv(store.StateDirVariable, t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	stateDir, err := store.DefaultStateDir()
	fixture.Must(t, err)
	run, err := stateDir.NewRun()
	fixture.Must(t, err)
	p := &project{t, Caller{Dir: filepath.Join(fixture.Dir(t), "repo")}}
	p.Caller.Run = probe.Run{Run: run, State: &state.State{}, Config: config.Default(), Dir: p.Dir}
	fixture.Write(t, filepath.Join(p.Dir, "src/b.txt"), "b\n")
	p.shell("git init -qb main; echo a >a.txt; echo run >run.sh; chmod 755 run.sh; chmod 644 src/b.txt; chmod 755 src; git add .; git commit -qm start; " + script)
	return p
}

func (p *project) shell(script string) string {
	p.Helper()
	cmd := exec.Command("sh", "-ec", strings.TrimSuffix(script, "; "))
	cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (p *project) take() (id string) {
	p.Helper()
	result, err := p.Caller.Run.Checkpoints().Take(context.Background(), checkpoint.Request{Occasion: checkpoint.AtPrompt})
	fixture.Must(p, err)
	return fmt.Sprint(result.Number)
}

func (p *project) plan(options Options) *Plan {
	p.Helper()
	plan, err := p.Plan(context.Background(), options)
	fixture.Must(p, err)
	return plan
}

func (p *project) restore(options Options) *Plan {
	p.Helper()
	plan := p.plan(options)
	plan.Apply(context.Background())
	return plan
}

// filesIn describes each file and link under dir, without git's own.
func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	fixture.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch {
		case err != nil:
			return err
		case name == ".git" && info.IsDir():
			return fs.SkipDir
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			files[name] = "-> " + target
			return err
		case info.Mode().IsRegular():
			files[name] = fmt.Sprintf("%v %q", info.Mode(), fixture.ReadFile(t, path))
		}
		return nil
	}))
	return files
}
