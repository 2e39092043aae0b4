package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

func decode(t *testing.T, p payload) agent.Hook {
	t.Helper()
	p.Session = "s"
	data, err := json.Marshal(p)
	if err != nil {
		t.Fatal(err)
	}
	hook, err := Adapter{}.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return hook
}

func wantEvents(t *testing.T, got []protocol.Event, want ...protocol.Event) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestDecodeRefusesWhatIsNoPayload(t *testing.T) {
	for _, data := range []string{"", "{", "[]", "null", "{}", `"text"`, strings.Repeat("[", 1e6)} {
		if _, err := (Adapter{}).Decode([]byte(data)); err == nil {
			t.Errorf("accepted %.20q", data)
		}
	}
}

func TestDecodeOutlivesChangesInClaude(t *testing.T) {
	for _, fields := range []string{
		`"hook_event_name":"BrandNew"`,
		`"error":{"code":1},"hook_event_name":"Notification"`,
		`"hook_event_name":"PostToolUse","tool_name":"Read","tool_input":7`,
	} {
		hook, err := Adapter{}.Decode([]byte("{" + fields + `,"session_id":"s"}`))
		if err != nil || hook.Session != "s" || hook.Events != nil {
			t.Errorf("%s: got %+v, %v", fields, hook, err)
		}
	}
}

func TestPrompts(t *testing.T) {
	for prompt, want := range map[string]string{
		"/goal":                                 "",
		"/goal  a\nb ":                          `goal_set text="a\nb"`,
		"/goal OFF":                             `goal_ended reason="cleared"`,
		"/goal clear the bug":                   `goal_set text="clear the bug"`,
		"/goals x":                              `prompted text="/goals x"`,
		"The following one-shot scheduled task": `prompted reason="machine" text="The following one-shot scheduled task"`,
		"what is <task-notification>?":          `prompted text="what is <task-notification>?"`,
		"Your claude.ai usage limit has reset.": `prompted reason="machine" text="Your claude.ai usage limit has reset."`,
	} {
		events := decode(t, payload{Event: "UserPromptSubmit", Prompt: prompt}).Events
		if got := strings.TrimSpace(describe("", events)); got != want {
			t.Errorf("%q: got %s, want %s", prompt, got, want)
		}
	}
}

func TestTypedMarkupStaysThePersons(t *testing.T) {
	line := `{"parentUuid":"p","type":"user","promptSource":"typed","message":{"content":"<bash-input> has \"tool_use_id\":"}}`
	wantEvents(t, Adapter{}.ParseTranscriptLine([]byte(line)),
		protocol.Event{Kind: protocol.Transcribed, Parent: "p", Text: `<bash-input> has "tool_use_id":`})
}

func TestSubagentGetsItsTaskBackWhenItCompacts(t *testing.T) {
	dir := t.TempDir()
	own := writeFile(t, dir+"/s/subagents/agent-a1.jsonl", string(readFile(t, "testdata/transcripts/subagent.jsonl")))
	hook := decode(t, payload{Event: "SessionStart", Source: "compact", Transcript: dir + "/s.jsonl", AgentID: "a1", AgentType: "Explore"})
	if hook.Transcript != own {
		t.Errorf("the transcript is %s", hook.Transcript)
	}
	wantEvents(t, hook.Events,
		protocol.Event{Kind: protocol.SubagentStarted, Name: "Explore", Text: "SUB-PROMPT"},
		protocol.Event{Kind: protocol.Reset, Reason: protocol.Compaction})
}

func TestBranchNamesItsSource(t *testing.T) {
	const path = "testdata/transcripts/branch.jsonl"
	wantEvents(t, decode(t, payload{Event: "SessionStart", Source: "fork", Transcript: path}).Events,
		protocol.Event{Kind: protocol.SessionStarted, Path: path, Parent: "e8d75a92-b0c1-4c9e-8948-e946079934fe"},
		protocol.Event{Kind: protocol.Reset, Reason: protocol.Fork})
}

func TestSkillFiles(t *testing.T) {
	root := t.TempDir()
	writeFile(t, root+"/config/plugins/installed_plugins.json", fmt.Sprintf(`{"plugins":{"kit@market":[{"installPath":%q}]}}`, root+"/kit"))
	writeFile(t, root+"/app/.claude/skills/both/SKILL.md", "")
	p := payload{Event: "UserPromptExpansion", ExpansionType: "slash_command", Dir: root + "/app/sub", Transcript: root + "/config/projects/app/s.jsonl"}
	for name, file := range map[string]string{
		"tidy":     "app/.claude/skills/tidy/SKILL.md",
		"ops:ship": "app/.claude/commands/ops/ship.md",
		"both":     "config/skills/both/SKILL.md",
		"kit:lint": "kit/commands/lint.md",
	} {
		path := writeFile(t, filepath.Join(root, file), "")
		p.CommandName = name
		wantEvents(t, decode(t, p).Events, protocol.Event{Kind: protocol.SkillLoaded, Name: name, Path: path})
	}
}

func TestBackgroundOutput(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("CLAUDE_CODE_TMPDIR", temp)
	path := writeFile(t, fmt.Sprintf("%s/claude-%d/app/s/tasks/b1.output", temp, os.Getuid()), strings.Repeat("x", maxTail)+"\nboom\n")
	started := payload{Event: "PostToolUse", Tool: "Bash", ToolUseID: "t1", Transcript: "/c/projects/app/s.jsonl", Response: []byte(`{"backgroundTaskId":"b1"}`)}
	wantEvents(t, decode(t, started).Events,
		protocol.Event{Kind: protocol.CommandEnded, ID: "t1", Reason: protocol.Background, Name: "b1", Path: path})
	wantEvents(t, notifiedEnds(`<task-notification><task-id>b1</task-id><tool-use-id>t1</tool-use-id><output-file>`+path+
		`</output-file><status>failed</status><summary>Background command "echo exit code 0" failed with exit code 4</summary></task-notification>`),
		protocol.Event{Kind: protocol.CommandEnded, ID: "t1", Name: "b1", Path: path, Text: "boom\n", Exit: new(4)})
}
