package claude

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent"
)

func TestGauge(t *testing.T) {
	const (
		opus      = "claude-opus-5-5"
		compacted = `{"type":"system","subtype":"compact_boundary","compactMetadata":{"preTokens":990013,"postTokens":3091}}` + "\n"
		delegated = `{"type":"user","toolUseResult":{"usage":{"input_tokens":5}}}` + "\n"
		failed    = `{"type":"assistant","message":{"model":"<synthetic>","usage":{"input_tokens":0}}}` + "\n"
	)
	reply := func(model string, cached int) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"model":%q,"usage":{"input_tokens":1,"cache_creation_input_tokens":2,"cache_read_input_tokens":%d,"output_tokens":4}}}`+"\n", model, cached)
	}
	for name, c := range map[string]struct {
		transcript string
		want       agent.Usage
	}{
		"empty":            {},
		"last reply":       {reply(opus, 10) + reply(opus, 100) + delegated + failed + reply(opus, 9)[:90], agent.Usage{Tokens: 107, Window: 1_000_000, Model: opus}},
		"just compacted":   {reply(opus, 990_000) + compacted, agent.Usage{Tokens: 3091, Window: 1_000_000, Model: opus}},
		"unknown model":    {compacted + reply("other", 100), agent.Usage{Tokens: 107, Model: "other"}},
		"past the default": {reply("claude-opus-4-6", 300_000), agent.Usage{Tokens: 300_007, Model: "claude-opus-4-6"}},
		"out of reach":     {transcript: reply(opus, 100) + strings.Repeat("x", maxEnd)},
	} {
		if got := (Adapter{}).ContextUsage(writeFile(t, filepath.Join(t.TempDir(), "t.jsonl"), c.transcript)); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
