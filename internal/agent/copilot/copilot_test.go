package copilot

import (
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

func decode(t *testing.T, fields string) agent.Hook {
	t.Helper()
	hook, err := Dialect{}.Decode([]byte(`{"session_id":"s","cwd":"/shop",` + fields + `}`))
	fixture.Must(t, err)
	return hook
}

func TestExitStatusIsReadFromTheEndOfTheResult(t *testing.T) {
	const fields = `"hook_event_name":"PostToolUse","tool_name":"Bash","tool_result":{"text_result_for_llm":"hi\n<shellId: 0 completed with exit code 3>"}`
	if exit := decode(t, fields+`,"tool_input":{"command":"make"}`).Events[0].Exit; exit == nil || *exit != 3 {
		t.Errorf("got exit status %v, want 3", exit)
	}
}

func TestOnlyBashHasAShellCommand(t *testing.T) {
	for _, command := range []string{`"git push"`, `{"any":"shape"}`} {
		hook := decode(t, `"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":{"command":`+command+`}`)
		if hook.Tool.Command != "" || len(hook.Events) > 0 {
			t.Errorf("%s: got %+v", command, hook)
		}
	}
}
