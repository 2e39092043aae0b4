package generic

import (
	"os"
	"path/filepath"
	"testing"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

func decode(t *testing.T, dialect agent.Dialect, fields string) agent.Hook {
	t.Helper()
	hook, err := dialect.Decode([]byte(`{"session_id":"s","cwd":"/shop",` + fields + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return hook
}

func TestExitStatusComesFromTheResultsLastLines(t *testing.T) {
	for dialect, fields := range map[agent.Dialect]string{
		qwen{}:    `"hook_event_name":"PostToolUseFailure","tool_name":"run_shell_command","error":"Output: a\nExit Code: 0\nExit Code: 3\nSignal: (none)"`,
		copilot{}: `"hook_event_name":"PostToolUse","tool_name":"Bash","tool_result":{"text_result_for_llm":"hi\n<shellId: 0 completed with exit code 3>"}`,
	} {
		if exit := decode(t, dialect, fields+`,"tool_input":{"command":"make"}`).Events[0].Exit; exit == nil || *exit != 3 {
			t.Errorf("%s: the exit status is %v, want 3", dialect.Name(), exit)
		}
	}
}

func TestQwenTellsPromptsApart(t *testing.T) {
	const submit = `"hook_event_name":"UserPromptSubmit",`
	if hook := decode(t, qwen{}, submit+`"prompt":""`); len(hook.Events) > 0 || !hook.CanInjectContext {
		t.Errorf("a tool's result gave %+v", hook)
	}
	if e := decode(t, qwen{}, submit+`"prompt":"approve push"`).Events[0]; e.Reason != protocol.Machine {
		t.Errorf("a hook's prompt gave %+v", e)
	}
	if e := decode(t, qwen{}, submit+`"prompt":"go, and a file","submitted_prompt":"go"`).Events[0]; e.Reason != "" || e.Text != "go" {
		t.Errorf("the person's prompt gave %+v", e)
	}
}

func TestAnotherToolsCommandIsNoShellCommand(t *testing.T) {
	for _, command := range []string{`"git push"`, `{"any":"shape"}`} {
		hook := decode(t, copilot{}, `"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":{"command":`+command+`}`)
		if hook.Tool.Command != "" || len(hook.Events) > 0 {
			t.Errorf("%s gave %+v", command, hook)
		}
	}
}

func TestQwensOwnDefaultsAreNotHidden(t *testing.T) {
	path := filepath.Join(t.TempDir(), "defaults.json")
	if err := os.WriteFile(path, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := attachQwen(agent.Setup{Env: []string{qwenVariable + "=" + path}, Scratch: t.TempDir()}); err == nil {
		t.Error("the hooks took the place of the user's defaults")
	}
}
