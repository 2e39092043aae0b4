package claude

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

func TestBackgroundSessions(t *testing.T) {
	config := t.TempDir()
	for id, state := range map[string]string{
		"a-moved":   `{"state":"working","sessionId":"a","template":"bg","respawnFlags":["--plugin-dir","/l/1/claude-plugin"]}`,
		"b-forked":  `{"state":"stopped","sessionId":"b","template":"bg","respawnFlags":["--plugin-dir","/l/1/claude-plugin"]}`,
		"d-plain":   `{"state":"working","sessionId":"d","template":"bg"}`,
		"e-damaged": `{"sta`,
	} {
		fixture.Write(t, filepath.Join(config, "jobs", id, "state.json"), state)
	}
	transcript := filepath.Join(config, "first.jsonl")
	fixture.Write(t, transcript, `{"type":"continued-in","continuedInSessionId":"a"}`)
	want := []agent.BackgroundSession{
		{Session: "a", Scratch: "/l/1", Continues: true, AttachArgs: []string{"attach", "a-moved"}, StopArgs: []string{"stop", "a-moved"}},
		{Session: "b", Scratch: "/l/1", IsStopped: true, AttachArgs: []string{"attach", "b-forked"}, StopArgs: []string{"stop", "b-forked"}},
		{Session: "d", AttachArgs: []string{"attach", "d-plain"}, StopArgs: []string{"stop", "d-plain"}},
	}
	if diff := cmp.Diff(want, Adapter{}.BackgroundSessions([]string{"CLAUDE_CONFIG_DIR=" + config}, transcript)); diff != "" {
		t.Error(diff)
	}
}

func TestDaemonIsRecognised(t *testing.T) {
	for want, lines := range map[bool][][]string{
		true: {
			{"/usr/bin/claude", "daemon", "run", "--origin", "transient"}, {"/h/.local/share/claude/versions/2.1.358", "daemon", "run"},
			{"claude bg-pty-host", "--bg-pty-host", "a.sock"}, {"claude bg-spare", "--bg-spare", "b.sock"},
		},
		false: {{"claude", "daemon", "logs"}, {"ipfs", "daemon", "run"}, {"claude", "-p", "daemon run"}, {"claude"}},
	} {
		for _, args := range lines {
			if isDaemon(args) != want {
				t.Errorf("%q: want %v", args, want)
			}
		}
	}
}

func TestTeammatesHooksAreASubagents(t *testing.T) {
	for fields, want := range map[string]agent.HookPoint{
		`"SessionStart","source":"startup"`: agent.SubagentStart, `"SessionStart","source":"compact"`: agent.SessionStart,
		`"PreToolUse"`: agent.BeforeTool, `"SessionEnd"`: agent.SubagentStop,
	} {
		hook, err := decodePayload([]byte(`{"session_id":"mate","transcript_path":"/mate.jsonl","hook_event_name":`+fields+`}`), "lead")
		fixture.Must(t, err)
		if hook.Point != want || hook.Session != "lead" || hook.Subagent != "mate" || hook.Transcript != "/mate.jsonl" {
			t.Errorf("%s: got %+v", fields, hook)
		}
	}
}
