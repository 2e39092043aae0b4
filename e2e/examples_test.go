package e2e

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/shell"

	"reanchor/protocol"
)

const (
	exampleUnit     = "examples/reanchor-nightly.service"
	exampleWorkflow = "examples/github-actions.yml"
	exampleJob      = "examples/kubernetes-job.yaml"
)

func TestExamplesPassTheirOwnTools(t *testing.T) {
	t.Parallel()
	for name, args := range map[string]func(w *workspace) []string{
		"systemd-analyze": func(w *workspace) []string {
			unit := w.path(filepath.Base(exampleUnit)) // Its program has to exist.
			w.write(unit, strings.ReplaceAll(w.read(w.projectFile(exampleUnit)), "/usr/bin/reanchor", reanchorPath()))
			return []string{"verify", unit}
		},
		"actionlint": func(w *workspace) []string {
			return []string{w.projectFile(exampleWorkflow), w.projectFile(".github/workflows/test.yml"), w.projectFile(".github/workflows/scheduled.yml")}
		},
		"kubecheck": func(w *workspace) []string { return []string{w.projectFile(exampleJob)} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			r := w.mustRun(w.requireTool(name), args(w)...)
			w.expect("its output", r.stderr).lacks(filepath.Base(exampleUnit)) // systemd exits 0 on an unknown key.
		})
	}
}

func TestExampleCommandLinesParse(t *testing.T) {
	w := newWorkspace(t)
	w.setEnv("PATH=" + w.home)
	for _, args := range slices.Concat(commandsIn(w, exampleUnit), commandsIn(w, exampleWorkflow), [][]string{jobCommand(w)}) {
		if slices.Contains(args, claude.name) { // The agent is looked up only after the flags have parsed.
			w.wantExit(w.tryReanchor(args...), 127).has("claude was not found")
		} else {
			w.output(append(args, "--help")...).has("reanchor " + args[0])
		}
	}
}

// commandsIn returns the arguments of each line of a file that runs reanchor.
func commandsIn(w *workspace, name string) (commands [][]string) {
	lines := strings.ReplaceAll(w.read(w.projectFile(name)), "\\\n", " ")
	for _, match := range regexp.MustCompile(`(?m)^(?:ExecStart=/usr/bin/| +)reanchor ([^>\n]+)`).FindAllStringSubmatch(lines, -1) {
		args, err := shell.Fields(match[1], func(variable string) string { return variable })
		w.must(err)
		commands = append(commands, args)
	}
	if len(commands) == 0 {
		w.Fatalf("%s does not run reanchor", name)
	}
	return commands
}

// jobCommand returns reanchor's arguments in the example Job.
func jobCommand(w *workspace) []string {
	var object struct {
		Spec struct {
			Template struct {
				Spec struct{ Containers []struct{ Command []string } }
			}
		}
	}
	data, err := os.ReadFile(w.projectFile(exampleJob))
	for documents := yaml.NewDecoder(bytes.NewReader(data)); err == nil; {
		err = documents.Decode(&object)
	}
	if !errors.Is(err, io.EOF) {
		w.Fatal(err)
	}
	return object.Spec.Template.Spec.Containers[0].Command[1:]
}

// An eviction sends SIGTERM, and then reruns the command with only the home and the worktree kept.
func TestExampleJobResumesAfterAnEviction(t *testing.T) {
	w := agentWorkspace(t, claude)
	w.write("Makefile", "test:\n\t@true\nmigrate:\n\t@sh ../migrate.sh\n")
	w.commit()
	w.slowCommand()
	w.model.Play(sh("make migrate # migrate.sh"))
	wait := w.start(reanchorPath(), jobCommand(w)...)
	w.awaitSlowCommand()
	w.must(syscall.Kill(w.awaitEvent(protocol.Launched, 1).Launch.Starter.PID, syscall.SIGTERM))
	w.wantExit(wait(), 128+int(syscall.SIGTERM)) // With 0 the Job would count as complete.

	w.mkdir("../new-tmp")
	w.setEnv("TMPDIR=" + w.path("new-tmp"))
	w.wantExit(w.tryReanchor(jobCommand(w)...), 0).has("resuming run")
	w.briefWith(restartPrompt).has("Make the importer handle CSV")
	w.wantSessions(1)
	w.wantRuns(1)
}
