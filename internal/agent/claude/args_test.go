package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

func TestInspect(t *testing.T) {
	const id = "79498321-7b45-4abb-a45d-22e994bf3923"
	for args, want := range map[string]agent.Invocation{
		"":                                    {},
		"hello":                               {Prompt: "hello"},
		"-p hello":                            {Headless: true, Prompt: "hello"},
		"-cp hello":                           {Headless: true, Prompt: "hello"},
		"--model mcp hello":                   {Prompt: "hello"},
		"--max-turns 3 hello":                 {Prompt: "hello"},
		"--allowedTools Bash Edit":            {},
		"--allowedTools Bash Edit -p hello":   {Headless: true, Prompt: "hello"},
		"--allowedTools=Bash hello":           {Prompt: "hello"},
		"--add-dir a b -- --help":             {Prompt: "--help"},
		"--append-system-prompt --bare hello": {Prompt: "hello"},
		"--model":                             {},
		"--brand-new hello":                   {Prompt: "hello"},
		"-d2e hello":                          {Prompt: "hello"},
		"--resume " + id + " hello":           {Session: id, Prompt: "hello"},
		"--resume=" + strings.ToUpper(id):     {Session: id},
		"-pr" + id:                            {Session: id, Headless: true},
		"-r " + id + " --fork-session":        {Session: id},
		"-c --fork-session":                   {},
		"--fork-session":                      {},
		"--resume my-session":                 {},
		"--resume -p":                         {Headless: true},
		"--session-id " + id:                  {},
		"mcp list":                            {Passthrough: true},
		"--model x mcp list":                  {Passthrough: true},
		"-- mcp list":                         {Passthrough: true},
		"-p doctor":                           {Headless: true, Prompt: "doctor"},
		"-v":                                  {Passthrough: true},
		"-p hello --help":                     {Passthrough: true},
		"--bare":                              {HooksOff: "--bare"},
		"--safe-mode":                         {HooksOff: "--safe-mode"},
		"-p --output-format json":             {Headless: true, OneResult: true},
		"--output-format json":                {},
		"-p --output-format=stream-json":      {Headless: true},
		"-p --input-format stream-json":       {Headless: true, NoRestart: "--input-format stream-json"},
		"--settings file.json":                {},
	} {
		if got := (Adapter{}).Inspect(strings.Fields(args)); got != want {
			t.Errorf("claude %s: got %+v, want %+v", args, got, want)
		}
	}
}

func TestContinue(t *testing.T) {
	for args, want := range map[string]string{
		"":                                        "",
		"-p hello --model=x --max-turns 3":        "-p --model=x --max-turns 3",
		"hello --allowedTools Bash Edit":          "--allowedTools Bash Edit",
		"--add-dir a b -- --help":                 "--add-dir a b",
		"--add-dir a -c hello":                    "--add-dir a",
		"-pc hello":                               "-p",
		"-pw tree hello":                          "-p",
		"-cnjob hello":                            "-njob",
		"-pn job hello":                           "-p -n job",
		"-prOLD --fork-session hello --debug":     "-p --debug",
		"--resume=OLD --session-id OTHER hello":   "",
		"--from-pr 7 --worktree --verbose hello":  "--verbose",
		"--append-system-prompt --continue hello": "--append-system-prompt --continue",
	} {
		for tail, next := range map[string]agent.Continuation{
			"":                   {},
			" -- -go":            {Prompt: "-go"},
			" --resume ID":       {Session: "ID"},
			" --resume ID -- go": {Session: "ID", Prompt: "go"},
		} {
			if got := (Adapter{}).Continue(strings.Fields(args), next); !slices.Equal(got, strings.Fields(want+tail)) {
				t.Errorf("claude %s: got %q, want %q", args, got, want+tail)
			}
		}
	}
}

func TestAddHooks(t *testing.T) {
	args := []string{"--allowedTools", "Bash", "--", "hello"}
	setup := agent.Setup{Args: args, Scratch: t.TempDir(), Hook: []string{"/my builds/$1", "hook", "claude"}, Command: "/my tools/it's $here"}
	hooked, err := Adapter{}.AddHooks(t.Context(), setup)
	fixture.Must(t, err)
	dir := lastValue(syntax().Parse(hooked.Args), "--plugin-dir")
	if want := slices.Concat([]string{"--plugin-dir", dir}, args); !slices.Equal(hooked.Args[2:], want) {
		t.Errorf("got %q, want %q", hooked.Args[2:], want)
	}
	const allow = `--allowedTools=Bash('/my tools/it'\''s $here' `
	if want := []string{allow + "note:*)", allow + "recall:*)"}; !slices.Equal(hooked.Args[:2], want) {
		t.Errorf("got %q, want %q", hooked.Args[:2], want)
	}
	if name := agent.Lenient[pluginManifest]([]byte(fixture.ReadFile(t, filepath.Join(dir, ".claude-plugin/plugin.json")))).Name; name != "reanchor" {
		t.Errorf("got plugin name %q, want reanchor", name)
	}
	hooks := agent.Lenient[map[string]map[string][]hookGroup]([]byte(fixture.ReadFile(t, filepath.Join(dir, "hooks/hooks.json"))))["hooks"]
	for _, kind := range hookEvents() {
		command := hooks[kind.name][0].Hooks[0]
		if got := append([]string{command.Command}, command.Args...); !slices.Equal(got, setup.Hook) {
			t.Errorf("%s: got %q, want %q", kind.name, got, setup.Hook)
		}
	}
}

func TestAddHooksErrorNamesThePath(t *testing.T) {
	scratch := writeFile(t, filepath.Join(t.TempDir(), "file"), "")
	_, err := Adapter{}.AddHooks(t.Context(), agent.Setup{Scratch: scratch, Hook: []string{"reanchor", "hook"}})
	if err == nil || !strings.Contains(err.Error(), scratch) {
		t.Errorf("got %v", err)
	}
}
