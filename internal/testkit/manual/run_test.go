package manual

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"reanchor/internal/agent/registry"
	"reanchor/internal/sys/platform"
	"reanchor/internal/testkit/fixture"
)

// scratch is a repository with a home of its own, and the real program on PATH.
type scratch struct {
	*testing.T
	dir string
	env []string
}

func build(t *testing.T) (bin string) {
	bin = fixture.Dir(t)
	if out, err := exec.Command("go", "build", platform.BuildFlag, "-o", bin, "reanchor/cmd/reanchor").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return bin
}

func newScratch(t *testing.T, bin string) scratch {
	return scratch{t, fixture.Dir(t), []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + fixture.Dir(t), "TERM=xterm", "GIT_CONFIG_NOSYSTEM=1",
	}}
}

// run runs a line on a terminal, answers yes, and returns the output.
func (s scratch) run(line string) string {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir, cmd.Env = s.dir, s.env
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: columns})
	fixture.Must(s, err)
	defer terminal.Close()
	_, _ = terminal.WriteString("y\n") // It may have ended already.
	out, _ := io.ReadAll(terminal)     // Reading a terminal always ends with an error.
	if err := cmd.Wait(); err != nil {
		s.Errorf("%s: %v\n%s", line, err, out)
	}
	return strings.Replace(string(out), "y\r\n", "", 1)
}

func TestGeneratedPictureAndBrief(t *testing.T) {
	bin := build(t)
	narration, brief := splitBrief(newScratch(t, bin).run("reanchor demo"))
	if t.Failed() {
		return
	}
	drawn := picture(append([]string{"\x1b[2m$\x1b[0m reanchor demo"}, narration...))
	quoted := excerpt(brief, "Objective", "Live processes", "Repository")
	if strings.Count(quoted, "\n## ") != 3 || strings.Contains(drawn+quoted, filepath.Clean(os.TempDir())) {
		t.Fatalf("a section is missing, or a path of this machine shows:\n%s%s", drawn, quoted)
	}
	Part{Path: "docs/demo.svg", Text: drawn, Varies: regexp.MustCompile(`port +\d+ +`)}.Check(t)
	Part{Path: "README.md", Text: quoted, Inset: true, Varies: regexp.MustCompile(`(pid|port|running|HEAD) \w+`)}.Check(t)
}

// selfContained reports whether an example needs no agent, ends by itself and stays in its repository.
func (e Example) selfContained() bool {
	needsMore := append(registry.Names(), "run", "resume", "attach", "doctor", "demo", "--watch")
	for _, args := range e.Calls {
		installs := slices.Contains(args, "install") || slices.Contains(args, "uninstall")
		if !installs && slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(needsMore, arg) }) {
			return false
		}
	}
	return !e.needsContext && !slices.ContainsFunc(e.others, func(program string) bool { return program != "echo" })
}

func TestExamplesThatNeedNoAgentRun(t *testing.T) {
	bin := build(t)
	for _, page := range Pages(t) {
		examples := slices.DeleteFunc(page.Examples(t), func(e Example) bool { return !e.selfContained() })
		// The examples in the command reference are alternatives, not a sequence.
		if len(examples) == 0 || page.Path == "docs/reference/commands.md" {
			continue
		}
		t.Run(page.Path, func(t *testing.T) {
			t.Parallel()
			s := newScratch(t, bin)
			for _, cited := range []string{"billing/money.go", "db/README.md", "Makefile"} {
				fixture.Write(t, filepath.Join(s.dir, cited), strings.Repeat("// A line.\n", 20))
			}
			s.run("git init -qb main && git add . && git -c user.name=test -c user.email=test@example.com commit -qm Start")
			s.run("reanchor run --name nightly -- true")
			for _, example := range examples {
				t.Log(example.Text)
				s.run(example.Text)
			}
		})
	}
}
