package codex

import (
	"cmp"
	"io"
	"strconv"
	"time"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

// usageRecord has the fields of the rollout's lines that tell of the context's use.
type usageRecord struct {
	Type    string
	Payload struct {
		Type, Model string
		Info        tokenCount
	}
}

// tokenCount is the session's use of tokens after a request.
type tokenCount struct {
	Total  tokenUse `json:"total_token_usage"`
	Last   tokenUse `json:"last_token_usage"`
	Window int64    `json:"model_context_window"`
}

type tokenUse struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_input_tokens"` // a part of Input
	Output int64 `json:"output_tokens"`
	Tokens int64 `json:"total_tokens"`
}

// measured names a request by the session's total, since Codex repeats a count with each news of its rate limits.
func (c tokenCount) measured(at time.Time) []protocol.Event {
	if c.Last.Tokens == 0 {
		return nil
	}
	spent := max(0, c.Last.Input-c.Last.Cached) + c.Last.Output
	return one(protocol.Event{
		Kind: protocol.Measured, Time: at, ID: strconv.FormatInt(c.Total.Tokens, 10),
		Tokens: protocol.Tokens{Context: c.Last.Tokens, Window: c.Window, Spent: spent},
	})
}

// ContextUsage implements agent.Adapter.
func (Adapter) ContextUsage(transcript string) agent.Usage {
	const nearEnd = 32 << 10 // Every tool call pays for this look.
	if usage := gauge(transcript, nearEnd); usage.Tokens > 0 && usage.Window > 0 {
		return usage
	}
	return gauge(transcript, maxLookup)
}

func gauge(transcript string, last int64) agent.Usage {
	var usage agent.Usage
	for line := range linesAt(transcript, -last, io.SeekEnd) {
		if !namesType(line, `"token_count"`, `"turn_context"`, `"compacted"`) {
			continue
		}
		switch r := agent.Lenient[usageRecord](line); {
		case r.Type == "turn_context":
			usage.Model = r.Payload.Model
		case r.Type == "compacted":
			usage.Tokens = 0 // until the count that follows
		case r.Payload.Type == "token_count": // one that only tells of rate limits has no figures
			usage.Tokens = cmp.Or(r.Payload.Info.Last.Tokens, usage.Tokens)
			usage.Window = cmp.Or(r.Payload.Info.Window, usage.Window)
		}
	}
	return usage
}
