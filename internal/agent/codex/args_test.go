package codex

import (
	"strings"
	"testing"

	"reanchor/internal/agent"
)

func TestInspect(t *testing.T) {
	const id = "01a2ad09-01b4-7583-97fc-1790413a3373"
	for args, want := range map[string]agent.Invocation{
		"":                              {},
		"hello":                         {Prompt: "hello"},
		"-m login hello":                {Prompt: "hello"},
		"-mgpt --cd=x hello":            {Prompt: "hello", ChoosesDir: true},
		"-- login":                      {Prompt: "login"},
		"-i a.png b.png":                {},
		"-i a.png b.png -- hello":       {Prompt: "hello"},
		"-m":                            {},
		"-V":                            {Passthrough: true},
		"-c a=1 mcp list":               {Passthrough: true},
		"sandbox -- exec":               {Passthrough: true},
		"exec --help":                   {Passthrough: true},
		"exec help":                     {Passthrough: true},
		"exec -- --help":                {Headless: true, Prompt: "--help"},
		"e --json -o out login":         {Headless: true, Prompt: "login"},
		"exec -":                        {Headless: true},
		"review --base main":            {Headless: true, NoRestart: "review"},
		"exec --worktree":               {Headless: true, NoRestart: "--worktree"},
		"exec --output-schema s":        {Headless: true, OneResult: true},
		"exec --output-schema s --json": {Headless: true},
		"exec review look":              {Headless: true, NoRestart: "review", Prompt: "look"},
		"resume":                        {},
		"resume my-name go":             {Prompt: "go"},
		"resume " + id:                  {Session: id},
		"fork --last":                   {},
		"exec resume --last go":         {Headless: true, Prompt: "go"},
		"exec resume -i a.png " + id:    {Headless: true, Session: id},
		"exec fork " + id + " go":       {Headless: true, Session: id, Prompt: "go"},
		"--disable goals":               {},
		"--disable=codex_hooks":         {HooksOff: "--disable=codex_hooks"},
		"exec -c features.hooks=false":  {Headless: true, HooksOff: "-c features.hooks=false"},
		"-cfeatures={a=1,hooks=false}":  {HooksOff: "-cfeatures={a=1,hooks=false}"},
		"--remote unix:///tmp/a.socket": {HooksOff: "--remote", NoRestart: "--remote"},

		"--disable hooks --enable hooks":                 {HooksOff: "--disable hooks"},
		"--enable hooks -c features.hooks=false":         {},
		"-c features.hooks=false -c features.hooks=true": {},
	} {
		want.LateHooks = !want.Headless && !want.Passthrough
		wantEqual(t, args, Adapter{}.Inspect(strings.Fields(args)), want)
	}
}

func TestContinue(t *testing.T) {
	for args, want := range map[string]struct{ resumed, fresh string }{
		"":                                 {"resume ID", ""},
		"-s read-only hi -i a.png b.png":   {"-s read-only resume ID", "-s read-only"},
		"resume --last --all -mx hi":       {"resume ID -mx", "-mx"},
		"-C sub fork old -- --search":      {"-C sub resume ID", "-C sub"},
		"-a never e -s read-only --json -": {"-a never exec -s read-only --json resume ID", "-a never exec -s read-only --json"},
		"exec -p p resume old -o out hi":   {"exec -p p resume ID -o out", "exec -p p -o out"},
		"exec fork -i a.png old":           {"exec resume ID", "exec"},
		"exec -m a -cx resume -m b -cy":    {"exec -cx resume ID -m b -cy", "exec -cx -m b -cy"},
		"exec review --base main --json":   {"exec resume ID --json", "exec --json"},
		"review --commit=abc --title t":    {"exec resume ID", "exec"},
	} {
		continued := func(next agent.Continuation) string {
			return strings.Join(Adapter{}.Continue(strings.Fields(args), next), " ")
		}
		wantEqual(t, args, continued(agent.Continuation{Session: "ID", Prompt: "-go"}), want.resumed+" -- -go")
		wantEqual(t, args+", no prompt", continued(agent.Continuation{Session: "ID"}), want.resumed)
		wantEqual(t, args+", fresh", continued(agent.Continuation{Prompt: "login"}), strings.TrimSpace(want.fresh+" -- login"))
	}
}

func TestSharedServerIsRecognised(t *testing.T) {
	for line, want := range map[string]bool{
		"codex app-server --listen unix:// --managed-daemon": true, "codex app-server daemon pid-update-loop": true,
		"codex app-server --listen ws://127.0.0.1:9000": false, "codex exec daemon": false,
	} {
		wantEqual(t, line, isDaemon(strings.Fields(line)), want)
	}
}
