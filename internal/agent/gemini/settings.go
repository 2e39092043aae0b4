package gemini

import (
	"cmp"
	"path/filepath"
	"runtime"

	"reanchor/internal/agent"
)

// settingsFiles lists Gemini's settings, the weakest first.
func settingsFiles(setup agent.Setup) []string {
	getenv := func(name string) string { return agent.Getenv(setup.Env, name) }
	system := "/etc/gemini-cli/settings.json"
	if runtime.GOOS == "darwin" {
		system = "/Library/Application Support/GeminiCli/settings.json"
	}
	system = cmp.Or(getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), system)
	return []string{
		cmp.Or(getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json")),
		filepath.Join(cmp.Or(getenv(homeVariable), getenv("HOME")), ".gemini", "settings.json"),
		filepath.Join(setup.Dir, ".gemini", "settings.json"),
		system,
	}
}
