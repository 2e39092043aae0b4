package recovery

import (
	"fmt"
	"path/filepath"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func TestTheWindowFollowsTheAgent(t *testing.T) {
	home, transcript := t.TempDir(), filepath.Join(t.TempDir(), "session.jsonl")
	t.Setenv("CLAUDE_CONFIG_DIR", home)
	const reply = `{"type":"assistant","message":{"model":"claude-unheard-of","usage":{"input_tokens":%d}}}` + "\n"
	for name, test := range map[string]struct {
		settings, earlier string
		size, tokens      int
	}{
		"default":         {size: 1_000_000, tokens: 293_600},
		"setting":         {settings: `{"autoCompactWindow": 233000}`, size: 1_000_000, tokens: 160_000},
		"small model":     {size: 133_000, tokens: 80_000},
		"last compaction": {earlier: `{"type":"system","subtype":"compact_boundary","compactMetadata":{"trigger":"auto","preTokens":500000}}`, tokens: 400_000},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Write(t, filepath.Join(home, "settings.json"), `{"autoCompactWindow": 100000}`)
			s := newSession(t, nil)
			fixture.Write(t, filepath.Join(home, "settings.json"), test.settings)
			s.prompt("Fix the totals.")
			fixture.Write(t, transcript, test.earlier+"\n")
			s.send(payload{Event: "UserPromptSubmit", Prompt: "And the refunds.", Transcript: transcript})
			fixture.Write(t, transcript, test.earlier+"\n"+fmt.Sprintf(reply, test.tokens))
			const fields = `"hook_event_name":"PostToolUse","tool_name":"Grep","transcript_path":%q,"context_window":{"context_window_size":%d}`
			s.want(s.sendFields(fmt.Sprintf(fields, transcript, test.size)), "80% of its window")
		})
	}
}
