package codex

import (
	"os/exec"
	"path/filepath"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

func TestReplySurvivesWhatTheShellPrints(t *testing.T) {
	at := func(point agent.HookPoint) agent.Hook {
		return agent.Hook{Point: point, EventName: "E", CanInjectContext: true, Tool: agent.Tool{Output: []byte(`"ok\n"`)}}
	}
	brief := agent.Answer{Context: "the brief"}
	for name, c := range map[string]struct {
		point                  agent.HookPoint
		answer                 agent.Answer
		printed, output, block string
	}{
		"denial":                 {point: agent.BeforeTool, answer: agent.Answer{Deny: "no"}, block: "no"},
		"question":               {point: agent.BeforeTool, answer: agent.Answer{Ask: "held"}, block: "held"},
		"send-back":              {point: agent.Stop, answer: agent.Answer{SendBack: "go on"}, block: "go on"},
		"quiet shell":            {point: agent.Prompt, answer: brief, output: `{"hookSpecificOutput":{"hookEventName":"E","additionalContext":"the brief"}}` + "\n"},
		"after a line":           {point: agent.SessionStart, answer: brief, printed: "Hello", output: "\nthe brief\n"},
		"after what may be JSON": {point: agent.SessionStart, answer: brief, printed: "[conda] base"},
		"before a call":          {point: agent.BeforeTool, answer: brief, printed: "Hello"},
		"beside a call's result": {point: agent.AfterTool, answer: brief, printed: "{", block: "ok\n\n\nthe brief"},
	} {
		got := reply(at(c.point), c.answer, c.printed)
		wantEqual(t, name, []string{string(got.Output), got.Block}, []string{c.output, c.block})
	}
}

func TestStartupFilesAreSkippedOnlyForOurHooks(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			home := filepath.Join(t.TempDir(), "it's home")
			startup := filepath.Join(home, ".zshenv")
			fixture.Write(t, startup, "echo hello; trap 'echo bye' EXIT\n")
			setup := agent.Setup{Env: []string{"HOME=" + home, "BASH_ENV=" + startup}, Cache: filepath.Join(home, "cache")}
			run := func(script string) string {
				cmd := exec.CommandContext(t.Context(), shell, "-c", script)
				cmd.Env = append(setup.Env, skipStartupFiles(setup)...)
				out, err := cmd.CombinedOutput()
				fixture.Must(t, err)
				return string(out)
			}
			wantEqual(t, "a hook's output", run(shellAssignment+"echo answer"), "answer\n")
			restored := map[string]string{"bash": `"$BASH_ENV" = "$HOME/.zshenv"`, "zsh": `-z "${ZDOTDIR+set}"`}
			wantEqual(t, "a command's output", run("test "+restored[shell]+" && echo restored"), "hello\nrestored\nbye\n")
		})
	}
	if env := skipStartupFiles(agent.Setup{Env: []string{"HOME=" + t.TempDir()}, Cache: t.TempDir()}); env != nil {
		t.Errorf("without start-up files, the environment gains %q", env)
	}
}
