package codex

import (
	"cmp"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"reanchor/internal/agent"
	"reanchor/internal/text/textfile"
)

// compactionPoint converts the window that Codex reports, which is 95% of the model's. It compacts at 90%.
func compactionPoint(reported int64) int64 { return reported * 90 / 95 }

func (Adapter) Windows(setup agent.Setup) map[string]int64 {
	const maxConfig = 4 << 20
	home := cmp.Or(agent.Getenv(setup.Env, "CODEX_HOME"), filepath.Join(agent.Getenv(setup.Env, "HOME"), ".codex"))
	line := syntax().Parse(setup.Args)
	paths := []string{"/etc/codex/config.toml", filepath.Join(home, "config.toml")}
	for _, profile := range line.Values("--profile") {
		paths = append(paths, filepath.Join(home, profile+".config.toml"))
	}
	var documents []string
	for _, path := range append(paths, filepath.Join(setup.Dir, ".codex", "config.toml")) {
		document, _ := textfile.Read(path, maxConfig) // Most do not exist.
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
