package procs

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

// RealSignatures is set by package procs_test, which can import the adapters without a cycle.
var RealSignatures []ProcessSignature

// The sessions and variables are those of Claude Code 2.1 and Codex 0.169.
func TestRoles(t *testing.T) {
	const home, own = 1, 2 // the agent's session, and a new one
	claude := candidate{role: agent, args: []string{"claude"}}
	launcher := candidate{role: agent, args: []string{"node", "/bin/codex"}}
	codex := candidate{role: agent, args: []string{"/vendor/codex"}}
	for _, tt := range []struct {
		name                 string
		parent               candidate
		session              int
		args, env, inherited string
		want                 role
	}{
		{"claude's command", claude, own, "bash", "RUN=1 CLAUDE_CODE_EXECPATH=x", "", work},
		{"claude's MCP server", claude, home, "python3", "RUN=1 CLAUDE_PROJECT_DIR=x", "", helper},
		{"claude's hook", claude, own, "sh", "RUN=1 CLAUDE_PROJECT_DIR=x", "", helper},
		{"claude's fork, before it runs a hook", claude, own, "claude", "RUN=1", "", helper},
		{"claude's own git", claude, own, "/usr/bin/git clone", "RUN=1", "", helper},
		{"git as a command, launched from claude's shell", claude, own, "git clone", "CLAUDE_CODE_EXECPATH=x", "CLAUDE_CODE_EXECPATH=x", work},
		{"a hook's orphan", candidate{}, own, "sleep", "RUN=1 CLAUDE_PROJECT_DIR=x", "", helper},
		{"an orphan without environment", candidate{}, own, "sleep", "", "", work},
		{"codex below its launcher", launcher, home, "/vendor/codex", "RUN=1 CODEX_MANAGED_PACKAGE_ROOT=x", "", agent},
		{"codex's command", codex, own, "bash", "RUN=1 CODEX_MANAGED_PACKAGE_ROOT=x CODEX_THREAD_ID=x", "", work},
		{"codex's command under env -i", codex, own, "sleep", "", "", work},
		{"codex's MCP server", codex, home, "python3", "", "", helper},
		{"codex's hook", codex, own, "sh", "RUN=1", "", helper},
		{"an MCP server's browser", candidate{role: helper}, own, "chrome", "", "", helper},
		{"an agent run as a command", candidate{role: work}, own, "claude", "CLAUDE_PROJECT_DIR=x", "", work},
		{"a server, launched from claude's shell", claude, home, "python3", "CLAUDE_CODE_EXECPATH=x", "CLAUDE_CODE_EXECPATH=x", helper},
		{"a command, launched from claude's hook", claude, own, "bash", "CLAUDE_PROJECT_DIR=x", "CLAUDE_PROJECT_DIR=x", work},
		{"our hook", candidate{role: work}, own, "/bin/reanchor hook claude", "", "", helper},
	} {
		c := roleClassifier{signatures: RealSignatures, knownAgent: true, markers: []string{"RUN=1"}, sessions: []int{home}}
		c.launchEnv = strings.Fields(tt.inherited)
		p := candidate{session: tt.session, args: strings.Fields(tt.args), env: func() []string { return strings.Fields(tt.env) }}
		if got := c.role(p, tt.parent); got != tt.want {
			t.Errorf("%s: role %d, want %d", tt.name, got, tt.want)
		}
	}
}

func TestKnownWorkStaysWorkUnlessItBecomesOurHook(t *testing.T) {
	for args, want := range map[string]role{"sleep 600": work, "/bin/reanchor hook wake": helper} {
		p := candidate{knownWork: true, args: strings.Fields(args)}
		if got := (roleClassifier{knownAgent: true}).role(p, candidate{role: helper}); got != want {
			t.Errorf("%s: role %d, want %d", args, got, want)
		}
	}
}

func TestCommandLine(t *testing.T) {
	wrapped := `source /h/snapshot.sh 2>/dev/null || true && eval 'echo '"'"'it'"'"' | cat' < /dev/null && pwd -P >| /tmp/cwd`
	for want, args := range map[string][]string{
		"name":            nil,
		"nginx: master":   {"nginx: master"},
		"grep 'a b'":      {"grep", "a b"},
		"a && eval b":     {"/bin/bash", "-lc", "a && eval b"},
		"echo 'it' | cat": {"/bin/bash", "-c", "-l", wrapped},
		"npm start": {"bash", "-c", "shopt -u promptvars; _bgpids_file=/tmp/p\n" +
			"(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\nnpm start\n)\n__code=$?\nexit $__code"},
	} {
		if got := commandLine("name", args, RealSignatures); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCPUCountsChildrenThatWereWaitedFor(t *testing.T) {
	// The child spins until the system ends it, at one second of processor time.
	parent := exec.Command("sh", "-c", `sh -c 'ulimit -c 0; ulimit -t 1; while :; do :; done'; echo; read x`)
	input, output := must(parent.StdinPipe()), must(parent.StdoutPipe())
	fixture.Must(t, parent.Start())
	must(bufio.NewReader(output).ReadByte())

	pid := parent.Process.Pid
	if used := CPU(pid, -1).Seconds(); used < 0.5 || used > 5 {
		t.Errorf("got %g s, want about 1", used)
	}
	input.Close()
	_ = parent.Wait()
	if used := CPU(pid); used != 0 {
		t.Errorf("got %s for an ended process, want 0", used)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOpenFilesKeepTheirNamesInAnyLocale(t *testing.T) {
	t.Setenv("LC_ALL", "C")
	for _, name := range []string{"plain", "José 日本", `back\slash \x41`, `"quoted"`} {
		file := must(os.Create(filepath.Join(fixture.Dir(t), name)))
		defer file.Close()
		if open := OpenFiles(os.Getpid()); !slices.Contains(open, file.Name()) {
			t.Errorf("%q is not among %q", file.Name(), open)
		}
	}
}
