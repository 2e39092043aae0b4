package codex

import (
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"reanchor/internal/agent"
	"reanchor/internal/text/textfile"
)

// compactionPoint converts the window that Codex reports, which is 95% of the model's. It compacts at 90%.
func compactionPoint(reported int64) int64 { return reported * 90 / 95 }

func (Adapter) Windows(setup agent.Setup) map[string]int64 {
	line := syntax().Parse(setup.Args)
	var documents []string
	for _, path := range append([]string{filepath.Join(systemDir, "config.toml")}, personsFiles(setup, line)...) {
		document, _ := textfile.Read(path, maxHooksFile) // Most do not exist.
		documents = append(documents, document)
	}
	var config struct {
		Limit int64 `toml:"model_auto_compact_token_limit"`
	}
	for _, document := range append(documents, line.Values("--config")...) {
		_ = toml.Unmarshal([]byte(document), &config) // Codex reports invalid settings itself.
	}
	return map[string]int64{"": max(config.Limit, 0)}
}
