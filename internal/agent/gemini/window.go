package gemini

import (
	"encoding/json"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text/jsonc"
)

// The context sizes that Gemini assumes.
const (
	usualSize = 1 << 20
	gemma     = "gemma-4"
	gemmaSize = 256_000
)

// usageOf uses Gemini's default, which is to compact at half of the model's size.
func usageOf(r row) agent.Usage {
	size := int64(usualSize)
	if strings.HasPrefix(r.Model, gemma) {
		size = gemmaSize
	}
	return agent.Usage{Tokens: r.Tokens.Total, Window: size / 2, MaxWindow: size, Model: r.Model, Time: r.Time}
}

func (Adapter) Windows(setup agent.Setup) map[string]int64 {
	var config struct {
		Model struct{ CompressionThreshold json.Number }
	}
	for _, path := range settingsFiles(setup) {
		_ = jsonc.Decode(readIfAny(path), &config) // Gemini reports invalid settings itself.
	}
	share, _ := config.Model.CompressionThreshold.Float64() // Without a number, it is the default.
	share = min(share, 1)
	if share <= 0 {
		return nil
	}
	return map[string]int64{"": int64(share * usualSize), gemma: int64(share * gemmaSize)}
}
