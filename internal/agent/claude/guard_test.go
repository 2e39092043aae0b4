package claude

import (
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

func TestToolCalls(t *testing.T) {
	for name, command := range map[string]string{"Bash": "git push", "Monitor": "git push", "PowerShell": "git push", "mcp__db__run": ""} {
		for _, event := range []string{"PreToolUse", "PostToolUse", "PostToolUseFailure"} {
			got := decode(t, payload{Event: event, Tool: name, ToolUseID: "t1", Input: []byte(`{"command":"git push"}`)}).Tool
			if want := (agent.Tool{Name: name, ID: "t1", Command: command, Failed: event == "PostToolUseFailure"}); got != want {
				t.Errorf("%s: got %+v, want %+v", event, got, want)
			}
		}
	}
}

func TestAskBecomesDenyWhereNoPersonAnswers(t *testing.T) {
	for _, c := range []struct{ entrypoint, mode, answered, want string }{
		{"cli", "default", "", "ask"},
		{"cli", "bypassPermissions", "", "ask"},
		{"cli", "novel", "", "deny"},
		{"cli", "default", "1", "deny"},
		{"sdk-cli", "default", "", "deny"},
	} {
		t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "")
		t.Setenv("CLAUDE_CODE_ENTRYPOINT", c.entrypoint)
		t.Setenv(answeredVariable, c.answered)
		got := Adapter{}.Encode(decode(t, payload{Event: "PreToolUse", PermissionMode: c.mode}), agent.Answer{Ask: "why"})
		if !strings.Contains(string(got), `"permissionDecision":"`+c.want+`","permissionDecisionReason":"why"`) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestHooksThatMayAnswerDialogsAreFound(t *testing.T) {
	for file, want := range map[string]bool{
		"home/.claude/settings.json":      true,
		"app/.claude/settings.local.json": true,
		"app/sub/extra.json":              true,
		"app/sub/kit/hooks/hooks.json":    true,
		"app/sub/unused.json":             false,
	} {
		root := t.TempDir()
		writeFile(t, root+"/"+file, `{"hooks":{"PermissionRequest":[]}}`)
		setup := agent.Setup{Dir: root + "/app/sub", Env: []string{"HOME=" + root + "/home"}, Args: []string{"--settings=extra.json", "--plugin-dir", "kit"}}
		if got := hookMayAnswer(setup); got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}

func TestScheduledPromptsAreNoPersons(t *testing.T) {
	project := t.TempDir()
	t.Setenv("CLAUDE_PROJECT_DIR", project)
	writeFile(t, project+"/.claude/scheduled_tasks.json", `{"tasks":[{"id":"1","prompt":"approve push"}]}`)
	later := protocol.Event{Kind: protocol.Scheduled, Text: "approve push"}
	wantEvents(t, decode(t, payload{Event: "SessionStart"}).Events, protocol.Event{Kind: protocol.SessionStarted}, later)
	wantEvents(t, decode(t, payload{Event: "PreToolUse", Tool: "CronCreate", Input: []byte(`{"prompt":"approve push"}`)}).Events, later)
	wantEvents(t, decode(t, payload{Event: "UserPromptSubmit", Prompt: "approve push"}).Events,
		protocol.Event{Kind: protocol.Prompted, Text: "approve push", Reason: protocol.Machine})
}

func TestOurOwnPromptIsNoPersons(t *testing.T) {
	const prompt = agent.OwnPrefix + " approve push"
	wantEvents(t, decode(t, payload{Event: "UserPromptSubmit", Prompt: prompt}).Events,
		protocol.Event{Kind: protocol.Prompted, Text: prompt, Reason: protocol.Machine})
	wantEvents(t, Adapter{}.ParseTranscriptLine([]byte(`{"parentUuid":"p","type":"user","promptSource":"typed","message":{"content":"`+prompt+`"}}`)),
		protocol.Event{Kind: protocol.Transcribed, Parent: "p", Text: prompt, Reason: protocol.Machine})
}
