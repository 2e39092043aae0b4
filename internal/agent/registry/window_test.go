package registry

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
)

func TestTheWindowIsWhereTheAgentCompacts(t *testing.T) {
	rows := map[string]string{
		"claude": `{"type":"assistant","message":{"model":%q,"usage":{"input_tokens":%d}}}`,
		"codex":  `{"model":%q,"payload":{"type":"token_count","info":{"last_token_usage":{"total_tokens":%d},"model_context_window":258400}}}`,
		"gemini": `{"type":"gemini","model":%q,"tokens":{"total":%d}}`,
	}
	const perModel = "\ufeff{\r\n\"autoCompactWindow\": 250000, \"modelSettings\": {\"claude-opus-5\": {\"autoCompactWindow\": 300000}," +
		" \"claude-opus-5-6\": {\"autoCompactWindow\": \"auto\"}}\r\n}\r\n"
	for _, test := range []struct {
		command, model, env, file, content string
		used, observed, want               int64
	}{
		{command: "claude", model: "claude-opus-5-6", want: 367_000},
		{command: "claude", model: "claude-unheard-of-9", want: 367_000},
		{command: "claude", model: "us.anthropic.claude-sonnet-4-5-20250929-v1:0", want: 167_000},
		{command: "claude", model: "claude-opus-4-6", used: 300_000, want: 967_000},
		{command: "claude", used: 420_000, want: 367_000},
		{command: "claude", used: 500_000, want: 967_000},
		{command: "claude", observed: 250_000, want: 250_000},
		{command: "claude --autocompact 150k", observed: 250_000, want: 117_000},
		{command: "claude --autocompact=150", want: 117_000},
		{command: "claude --autocompact 0.5M", want: 467_000},
		{command: "claude --autocompact 1m", model: "claude-haiku-4-5", want: 167_000},
		{command: "claude --autocompact NaN", want: 367_000},
		{command: "claude --autocompact 300k", env: "CLAUDE_CODE_AUTO_COMPACT_WINDOW=50000", want: 67_000},
		{command: "claude", env: "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE=50", want: 490_000},
		{command: "claude", env: "CLAUDE_CODE_DISABLE_1M_CONTEXT=1", want: 167_000},
		{command: `claude --settings {"autoCompactEnabled":false}`, want: 967_000},
		{command: "claude", model: "claude-sonnet-5", file: "home/.claude/settings.json", content: perModel, want: 217_000},
		{command: "claude", model: "claude-opus-5", file: ".claude/settings.local.json", content: perModel, want: 267_000},
		{command: "claude --settings own.json", model: "claude-opus-5-6", file: "own.json", content: perModel, want: 367_000},
		{command: "claude --autocompact auto", file: ".claude/settings.json", content: perModel, want: 367_000},
		{command: "claude", file: ".claude/settings.json", content: "{", want: 367_000},
		{command: "codex", want: 244_800},
		{command: "codex -c model_auto_compact_token_limit=90_000 -c model=bare", want: 90_000},
		{command: "codex -c model_auto_compact_token_limit=9000000", want: 244_800},
		{command: "codex -p long", file: "home/.codex/long.config.toml", content: "\ufeffmodel_auto_compact_token_limit = 80000\r\n", want: 80_000},
		{command: "gemini", model: "gemini-9", want: 524_288},
		{command: "gemini", file: "home/.gemini/settings.json", content: `{"model": {"compressionThreshold": "0.25"}}`, want: 262_144},
		{command: "gemini", used: 700_000, want: 1 << 20},
		{command: "gemini", model: "gemma-4-31b", file: ".gemini/settings.json", content: "{// mine\n\"model\": {\"compressionThreshold\": 0.25}}", want: 64_000},
	} {
		dir, command := t.TempDir(), strings.Fields(test.command)
		adapter, err := Find(command[0])
		fixture.Must(t, err)
		if test.file != "" {
			fixture.Write(t, filepath.Join(dir, test.file), test.content)
		}
		transcript := filepath.Join(dir, "transcript.jsonl")
		fixture.Write(t, transcript, fmt.Sprintf(rows[command[0]]+"\n", test.model, max(test.used, 1000)))
		set := adapter.(agent.WindowReader).Windows(agent.Setup{Args: command[1:], Env: []string{"HOME=" + dir + "/home", test.env}, Dir: dir})
		if got := adapter.ContextUsage(transcript).WindowInEffect(state.Windows{Set: set, Observed: test.observed}); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
