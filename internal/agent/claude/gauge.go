package claude

import (
	"bytes"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// tokens is what one request and its reply took.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t tokens) total() int64 { return t.Input + t.CacheRead + t.CacheWrite + t.Output }

func (t tokens) measure(model string) protocol.Tokens {
	return protocol.Tokens{Context: t.total(), Window: windowHolding(model, t.total()), Spent: t.Input + t.CacheWrite + t.Output}
}

// ContextUsage implements agent.Adapter.
func (Adapter) ContextUsage(transcript string) agent.Usage {
	const nearEnd = 32 << 10 // Every tool call pays for this look.
	if size := fileSize(transcript); size > nearEnd {
		if usage := gauge(text.ReadEnd(transcript, nearEnd)); usage.Model != "" {
			return usage
		}
	}
	return gauge(end(transcript))
}

func gauge(rows []byte) agent.Usage {
	var usage agent.Usage
	compacted := false
	for _, line := range slices.Backward(bytes.Split(rows, []byte("\n"))) {
		if !bytes.Contains(line, []byte(`"usage":`)) && !bytes.Contains(line, []byte(`"compact_boundary"`)) {
			continue
		}
		switch r := agent.Lenient[row](line); {
		case r.Subtype == "compact_boundary" && !compacted:
			usage.Tokens, compacted = r.Compaction.TokensLeft, true
		case r.Type == "assistant" && r.Message.Usage.total() > 0: // claude's own error messages count nothing
			if !compacted {
				usage.Tokens = r.Message.Usage.total()
			}
			usage.Model, usage.Window = r.Message.Model, windowHolding(r.Message.Model, usage.Tokens)
			return usage
		}
	}
	return usage
}

func windowHolding(model string, used int64) int64 {
	if used > window(model) {
		return 0 // the person chose a larger one
	}
	return window(model)
}

// window is a model's default context window, which no hook and no transcript tells.
func window(model string) int64 {
	switch {
	case startsWithAny(model, "claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5", "claude-opus-4-7"):
		return 1_000_000
	case startsWithAny(model, "claude-opus-4-6", "claude-sonnet-4-6"):
		return 200_000
	}
	return 0
}
