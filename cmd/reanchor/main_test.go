package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fakeagent"
	"reanchor/internal/testkit/fixture"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"reanchor": main}) }

// TestScripts runs the scenarios that need no agent.
func TestScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/script", func(*testscript.Env) error { return nil })
}

// TestAgentScripts runs scenarios on the fake agent, in each dialect. In a script,
// `reanchor $AGENT $HEADLESS PROMPT` starts it without a screen.
func TestAgentScripts(t *testing.T) {
	t.Parallel()
	agents := t.TempDir()
	fixture.Must(t, fakeagent.Install(agents))
	for _, adapter := range registry.All() {
		t.Run(adapter.Name(), func(t *testing.T) {
			t.Parallel()
			headless, _, _ := strings.Cut(adapter.Continue(nil, agent.Continuation{Headless: true})[0], "=")
			runScripts(t, "testdata/agents", func(env *testscript.Env) error {
				model, err := fakemodel.Start()
				if err != nil {
					return err
				}
				env.Defer(func() { _ = model.Close() })
				env.Values[modelKey{}] = model
				env.Vars = append(env.Vars, "AGENT="+adapter.Name(), "HEADLESS="+headless,
					"ANTHROPIC_BASE_URL="+model.URL, "PATH="+agents+":"+env.Getenv("PATH"))
				return nil
			})
		})
	}
}

func runScripts(t *testing.T, dir string, setUp func(*testscript.Env) error) {
	formats, err := filepath.Abs("../../testdata/formats")
	fixture.Must(t, err)
	promised := fixture.Lines(t, surfaceList)
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "HOME="+env.WorkDir+"/.home", "REANCHOR_STATE_DIR="+env.WorkDir+"/.state",
				"FORMATS="+formats, "DOCS="+filepath.Join(formats, "../../docs"),
				"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
				"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com", "GORACE=atexit_sleep_ms=0")
			return setUp(env)
		},
		Condition: func(name string) (bool, error) {
			if name != "subreaper" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return procs.Subreaps, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "initrepo": initRepo, "model": playReplies, "received": printRequest, "listedjson": listedJSON(promised),
			"paste": paste,
		},
	})
}

// exits is `exits STATUS PROGRAM ARG...`.
func exits(script *testscript.TestScript, _ bool, args []string) {
	status := 0
	if failed, ok := errors.AsType[*exec.ExitError](script.Exec(args[1], args[2:]...)); ok {
		status = failed.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d", status)
	}
}

// initRepo is `initrepo BRANCH`. It commits the files of the working directory to a new repository.
func initRepo(script *testscript.TestScript, _ bool, args []string) {
	script.Check(script.Exec("sh", "-ec", "git init -qb "+args[0]+"; git add .; git commit -qm Start"))
}

type modelKey struct{}

// playReplies is `model FILE`. Each line is the model's next reply: `$ COMMAND`, `compact`, or a text that ends the turn,
// in which \n is a line break.
func playReplies(script *testscript.TestScript, _ bool, args []string) {
	var replies []fakemodel.Reply
	for line := range strings.SplitSeq(strings.TrimSpace(script.ReadFile(args[0])), "\n") {
		switch cmd, isCommand := strings.CutPrefix(line, "$ "); {
		case isCommand:
			replies = append(replies, fakemodel.Shell(cmd))
		case line == "compact":
			replies = append(replies, fakemodel.Shell("true").Full())
		default:
			replies = append(replies, fakemodel.Say(strings.ReplaceAll(line, `\n`, "\n")))
		}
	}
	script.Value(modelKey{}).(*fakemodel.Model).Play(replies...)
}

// printRequest is `received last`, or `received after-compaction` for the first request after the latest one.
func printRequest(script *testscript.TestScript, _ bool, args []string) {
	all := script.Value(modelKey{}).(*fakemodel.Model).Requests()
	requests := map[string]fakemodel.Requests{"last": all.Of(fakemodel.Main), "after-compaction": all.AfterCompaction()}[args[0]]
	if len(requests) == 0 {
		script.Fatalf("the model has received no such request")
	}
	_, err := script.Stdout().Write([]byte(requests[len(requests)-1].Text() + "\n"))
	script.Check(err)
}
