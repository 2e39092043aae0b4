package codex

import (
	"cmp"
	"io"

	"reanchor/internal/agent"
)

// usageRecord has the fields of the rollout's lines that tell of the context's use.
type usageRecord struct {
	Type    string
	Payload struct {
		Type, Model string
		Info        tokenCount
	}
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
