package claude

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func decode(t *testing.T, p payload) agent.Hook {
	t.Helper()
	p.Session = "s"
	hook, err := Adapter{}.Decode(agent.JSONLine(p))
	fixture.Must(t, err)
	return hook
}

func wantEvents(t *testing.T, got []protocol.Event, want ...protocol.Event) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestDecodeRejectsInvalidPayloads(t *testing.T) {
	for _, data := range []string{"", "{", "[]", "null", "{}", `"text"`, strings.Repeat("[", 1e6)} {
		if _, err := (Adapter{}).Decode([]byte(data)); err == nil {
			t.Errorf("accepted %.20q", data)
		}
	}
}

func TestDecodeToleratesUnknownEventsAndTypes(t *testing.T) {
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

func TestTypedMarkupIsThePersonsPrompt(t *testing.T) {
	line := `{"parentUuid":"p","type":"user","promptSource":"typed","message":{"content":"<bash-input> has \"tool_use_id\":"}}`
	wantEvents(t, Adapter{}.ParseTranscriptLine([]byte(line)),
		event.Transcribed("p", `<bash-input> has "tool_use_id":`, false))
}

func TestSubagentGetsItsTaskBackWhenItCompacts(t *testing.T) {
	dir := t.TempDir()
	own := writeFile(t, dir+"/s/subagents/agent-a1.jsonl", fixture.ReadFile(t, "testdata/transcripts/subagent.jsonl"))
	hook := decode(t, payload{Event: "SessionStart", Source: "compact", Transcript: dir + "/s.jsonl", AgentID: "a1", AgentType: "Explore"})
	if hook.Transcript != own {
		t.Errorf("got transcript %s, want %s", hook.Transcript, own)
	}
	wantEvents(t, hook.Events, event.SubagentStarted("Explore", "SUB-PROMPT"), event.Reset(protocol.Compaction))
}

func TestForkRecordsItsParent(t *testing.T) {
	const path = "testdata/transcripts/branch.jsonl"
	wantEvents(t, decode(t, payload{Event: "SessionStart", Source: "fork", Transcript: path}).Events,
		protocol.Event{Kind: protocol.SessionStarted, Path: path, Parent: "e8d75a92-b0c1-4c9e-8948-e946079934fe"},
		event.Reset(protocol.Fork))
}

func TestSkillFiles(t *testing.T) {
	root := t.TempDir()
	writeFile(t, root+"/config/plugins/installed_plugins.json", fmt.Sprintf(`{"plugins":{"kit@market":[{"installPath":%q}]}}`, root+"/kit"))
	writeFile(t, root+"/app/.claude/skills/both/SKILL.md", "")
	p := payload{Event: "UserPromptExpansion", ExpansionType: "slash_command", Dir: root + "/app/sub"}
	p.Transcript = root + "/config/projects/app/s.jsonl"
	for name, file := range map[string]string{
		"tidy":     "app/.claude/skills/tidy/SKILL.md",
		"ops:ship": "app/.claude/commands/ops/ship.md",
		"both":     "config/skills/both/SKILL.md",
		"kit:lint": "kit/commands/lint.md",
	} {
		path := writeFile(t, filepath.Join(root, file), "")
		p.CommandName = name
		wantEvents(t, decode(t, p).Events, event.SkillLoaded(name, path))
	}
}

func TestBackgroundOutput(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("CLAUDE_CODE_TMPDIR", temp)
	path := writeFile(t, fmt.Sprintf("%s/claude-%d/app/s/tasks/b1.output", temp, os.Getuid()), strings.Repeat("x", maxTail)+"\nboom\n")
	started := payload{Event: "PostToolUse", Tool: "Bash", ToolUseID: "t1", Transcript: "/c/projects/app/s.jsonl"}
	started.Response = []byte(`{"backgroundTaskId":"b1"}`)
	wantEvents(t, decode(t, started).Events,
		protocol.Event{Kind: protocol.CommandEnded, ID: "t1", Reason: protocol.Background, Name: "b1", Path: path})
	wantEvents(t, backgroundCommandsEnded(`<task-notification><task-id>b1</task-id><tool-use-id>t1</tool-use-id><output-file>`+path+
		`</output-file><status>failed</status><summary>Background command "echo exit code 0" failed with exit code 4</summary></task-notification>`),
		protocol.Event{Kind: protocol.CommandEnded, ID: "t1", Name: "b1", Path: path, Text: "boom\n", Exit: new(4)})
}

func TestToolCalls(t *testing.T) {
	for name, command := range map[string]string{"Bash": "git push", "Monitor": "git push", "PowerShell": "git push", "mcp__db__run": ""} {
		for _, point := range []string{"PreToolUse", "PostToolUse", "PostToolUseFailure"} {
			got := decode(t, payload{Event: point, Tool: name, ToolUseID: "t1", Input: []byte(`{"command":"git push"}`)}).Tool
			want := agent.Tool{Name: name, ID: "t1", Command: command, Failed: point == "PostToolUseFailure"}
			if point != "PreToolUse" && name != "Bash" {
				want.Input, want.Result, want.Waits = `{"command":"git push"}`, "null", name == "Monitor"
			}
			if !cmp.Equal(got, want) {
				t.Errorf("%s: got %+v, want %+v", point, got, want)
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
		t.Setenv(dialogHookVariable, c.answered)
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
		setup := agent.Setup{Dir: root + "/app/sub", Env: []string{"HOME=" + root + "/home"}}
		setup.Args = []string{"--settings=extra.json", "--plugin-dir", "kit"}
		if got := (Adapter{}).HookMayAnswer(setup); got != want {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
}

func TestAScheduledPromptIsAMachinePrompt(t *testing.T) {
	project := t.TempDir()
	t.Setenv("CLAUDE_PROJECT_DIR", project)
	writeFile(t, project+"/.claude/scheduled_tasks.json", `{"tasks":[{"id":"1","prompt":"approve push"}]}`)
	later := event.Scheduled("approve push")
	wantEvents(t, decode(t, payload{Event: "SessionStart"}).Events, event.SessionStarted(""), later)
	wantEvents(t, decode(t, payload{Event: "PreToolUse", Tool: "CronCreate", Input: []byte(`{"prompt":"approve push"}`)}).Events, later)
	wantEvents(t, decode(t, payload{Event: "UserPromptSubmit", Prompt: "approve push"}).Events,
		event.Prompted("approve push", true))
}

func TestOurOwnPromptIsAMachinePrompt(t *testing.T) {
	const prompt = agent.OwnPrefix + " approve push"
	wantEvents(t, decode(t, payload{Event: "UserPromptSubmit", Prompt: prompt}).Events,
		event.Prompted(prompt, true))
	wantEvents(t, Adapter{}.ParseTranscriptLine([]byte(`{"parentUuid":"p","type":"user","promptSource":"typed","message":{"content":"`+prompt+`"}}`)),
		event.Transcribed("p", prompt, true))
}

func TestTodoCallsThatChangeNothing(t *testing.T) {
	for _, fields := range []string{
		`"tool_name":"TodoWrite","tool_input":{"todos":"garbled"}`,
		`"tool_name":"TodoWrite","agent_id":"a1","tool_input":{"todos":[]}`,
		`"tool_name":"TaskCreate","tool_input":{"subject":"x"},"tool_response":"refused"`,
		`"tool_name":"TaskUpdate","tool_input":{"status":"completed"},"tool_response":{"success":false,"taskId":"1"}`,
	} {
		hook, err := Adapter{}.Decode([]byte(`{"hook_event_name":"PostToolUse","session_id":"s",` + fields + `}`))
		if err != nil || len(hook.Events) > 0 {
			t.Errorf("%s: %v, %v", fields, hook.Events, err)
		}
	}
}

func TestDecodeCapturedHooks(t *testing.T) {
	checkCaptured(t, "hooks", func(t *testing.T, line []byte) string {
		hook, err := Adapter{}.Decode(line)
		fixture.Must(t, err)
		heading := strings.TrimSpace(hook.EventName + " " + hook.Subagent)
		if hook.CanInjectContext {
			heading += " (carries)"
		}
		return heading + "\n" + describe("  ", hook.Events)
	})
}

func checkCaptured(t *testing.T, dir string, read func(*testing.T, []byte) string) {
	paths, _ := filepath.Glob(filepath.Join("testdata", dir, "*.jsonl"))
	if len(paths) == 0 {
		t.Fatal("nothing captured in", dir)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var got strings.Builder
			for line := range bytes.Lines([]byte(fixture.ReadFile(t, path))) {
				got.WriteString(read(t, line))
			}
			fixture.Golden(t, strings.TrimSuffix(path, ".jsonl")+".golden", got.String())
		})
	}
}

func describe(indent string, events []protocol.Event) string {
	var out strings.Builder
	for _, e := range events {
		out.WriteString(indent + string(e.Kind))
		for _, field := range [][2]string{
			{"id", e.ID}, {"parent", e.Parent}, {"reason", string(e.Reason)}, {"name", e.Name},
			{"text", e.Text}, {"path", e.Path}, {"dir", e.Dir},
		} {
			if field[1] != "" {
				fmt.Fprintf(&out, " %s=%q", field[0], field[1])
			}
		}
		if e.Exit != nil {
			fmt.Fprintf(&out, " exit=%d", *e.Exit)
		}
		if e.Tokens != (protocol.Tokens{}) {
			fmt.Fprintf(&out, " tokens=%+v", e.Tokens)
		}
		out.WriteString("\n")
	}
	return out.String()
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	fixture.Write(t, path, text)
	return path
}

func BenchmarkDecode(b *testing.B) {
	lines := bytes.Split(bytes.TrimSpace([]byte(fixture.ReadFile(b, "testdata/hooks/tools.jsonl"))), []byte("\n"))
	for i := 0; b.Loop(); i++ {
		if _, err := (Adapter{}).Decode(lines[i%len(lines)]); err != nil {
			b.Fatal(err)
		}
	}
}
