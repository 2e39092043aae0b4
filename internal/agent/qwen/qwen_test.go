package qwen

import (
	"path/filepath"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func decode(t *testing.T, fields string) agent.Hook {
	t.Helper()
	hook, err := Dialect{}.Decode([]byte(`{"session_id":"s","cwd":"/shop",` + fields + `}`))
	fixture.Must(t, err)
	return hook
}

func TestExitStatusIsReadFromTheEndOfTheResult(t *testing.T) {
	const fields = `"hook_event_name":"PostToolUseFailure","tool_name":"run_shell_command","error":"Output: a\nExit Code: 0\nExit Code: 3\nSignal: (none)"`
	if exit := decode(t, fields+`,"tool_input":{"command":"make"}`).Events[0].Exit; exit == nil || *exit != 3 {
		t.Errorf("got exit status %v, want 3", exit)
	}
}

func TestOnlyASubmittedPromptIsThePersons(t *testing.T) {
	const submit = `"hook_event_name":"UserPromptSubmit",`
	if hook := decode(t, submit+`"prompt":""`); len(hook.Events) > 0 || !hook.CanInjectContext {
		t.Errorf("a tool's result: got %+v", hook)
	}
	if e := decode(t, submit+`"prompt":"approve push"`).Events[0]; e.Reason != protocol.Machine {
		t.Errorf("a hook's prompt: got %+v", e)
	}
	if e := decode(t, submit+`"prompt":"go, and a file","submitted_prompt":"go"`).Events[0]; e.Reason != "" || e.Text != "go" {
		t.Errorf("the person's prompt: got %+v", e)
	}
}

func TestAddHooksDoesNotHideExistingDefaults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "defaults.json")
	fixture.Write(t, path, "{}")
	if _, err := AddHooks(agent.Setup{Env: []string{defaultsVariable + "=" + path}, Scratch: t.TempDir()}); err == nil {
		t.Error("AddHooks succeeded, want an error")
	}
}

func TestAnOutputDoesNotRepeatItsCommand(t *testing.T) {
	const fields = `"hook_event_name":"PostToolUseFailure","tool_name":"run_shell_command","tool_input":{"command":"make"},`
	if got := decode(t, fields+`"error":"Command: make\nDirectory: (root)\nOutput: broken"`).Events[0].Text; got != "broken" {
		t.Errorf("got the output %q", got)
	}
}
