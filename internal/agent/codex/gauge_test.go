package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

func TestGauge(t *testing.T) {
	count := func(tokens int) string {
		return fmt.Sprintf(`{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":991020},"last_token_usage":{"total_tokens":%d},"model_context_window":258400}}}`, tokens)
	}
	path := filepath.Join(t.TempDir(), "rollout.jsonl")
	same(t, "no rollout", Adapter{}.ContextUsage(path), agent.Usage{})

	rollout := `{"type":"turn_context","payload":{"model":"gpt-5.5"}}` + "\n"
	for _, step := range []struct {
		line   string
		tokens int64
	}{
		{count(250_000), 250_000},
		{`{"type":"event_msg","payload":{"type":"token_count","info":null}}`, 250_000},
		{`{"type":"compacted","payload":{"message":"A summary."}}`, 0},
		{count(6874), 6874},
	} {
		rollout += step.line + "\n"
		fixture.Must(t, os.WriteFile(path, []byte(rollout), 0o600))
		same(t, step.line, Adapter{}.ContextUsage(path), agent.Usage{Tokens: step.tokens, Window: 258_400, Model: "gpt-5.5"})
	}
}
