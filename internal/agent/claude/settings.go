package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text/jsonc"
	"reanchor/internal/text/textfile"
)

// settings has the keys that keep our hooks from running, and those that say when to compact.
type settings struct {
	windowSettings
	DisableAllHooks *bool `json:"disableAllHooks"`
	EnabledPlugins  map[string]*bool
	Env             map[string]json.RawMessage
	// These two count only in the managed settings.
	AllowManagedHooksOnly *bool `json:"allowManagedHooksOnly"`
	DisableSideloadFlags  *bool `json:"disableSideloadFlags"`
}

func (s settings) disablesAllHooks() bool { return s.DisableAllHooks != nil && *s.DisableAllHooks }

// pluginID is what /plugin saves if the person disables ours.
const pluginID = "reanchor@inline"

func (s settings) disablesPlugin() *bool {
	if enabled := s.EnabledPlugins[pluginID]; enabled != nil {
		return new(!*enabled)
	}
	return nil
}

func (s settings) variable(name string) *bool {
	if value, isSet := s.Env[name]; isSet {
		return new(isOn(string(value)))
	}
	return nil
}

type settingsFile struct {
	settings
	path      string
	isManaged bool
}

func configDir(env []string) string {
	return cmp.Or(agent.Getenv(env, "CLAUDE_CONFIG_DIR"), filepath.Join(agent.Getenv(env, "HOME"), ".claude"))
}

// managedFiles lists an administrator's settings, of which a later one overrides an earlier one.
func managedFiles() []string {
	dir := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		dir = "/Library/Application Support/ClaudeCode"
	}
	dropIns, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "[^.]*.json")) // The pattern is valid.
	return append([]string{filepath.Join(dir, "managed-settings.json")}, dropIns...)
}

// hooksOffVariables are what --bare and --safe-mode set.
func hooksOffVariables() []string { return []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} }

func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.Trim(value, `" `)))
}

func (Adapter) ReloadsSettings() {}

func (Adapter) CheckHookSettings(setup agent.Setup) error {
	for _, name := range hooksOffVariables() {
		if isOn(agent.Getenv(setup.Env, name)) {
			return fmt.Errorf("%s turns hooks off; unset it", name)
		}
	}
	return checkSettings(readSettings(setup, managedFiles()))
}

// readSettings returns the settings that a launch loads, in rising order of precedence.
func readSettings(setup agent.Setup, managed []string) (files []settingsFile) {
	add := func(path string, document []byte, isManaged bool) {
		parsed := agent.Lenient[settings]([]byte(textfile.TrimBOM(string(document)))) // Claude Code skips a file that is not JSON.
		files = append(files, settingsFile{parsed, path, isManaged})
	}
	line := syntax().Parse(setup.Args)
	for _, source := range []struct{ name, path string }{
		{"user", filepath.Join(configDir(setup.Env), "settings.json")},
		{"project", filepath.Join(setup.Dir, ".claude", "settings.json")},
		{"local", filepath.Join(setup.Dir, ".claude", "settings.local.json")},
	} {
		if !line.Has("--setting-sources") || strings.Contains(lastValue(line, "--setting-sources"), source.name) {
			add(source.path, readHead(source.path), false)
		}
	}
	if given := lastValue(line, "--settings"); strings.HasPrefix(strings.TrimSpace(given), "{") {
		add("--settings", []byte(given), false)
	} else if given != "" {
		add(given, readHead(agent.AbsPath(setup.Dir, given)), false)
	}
	for _, path := range managed {
		add(path, readHead(path), true)
	}
	return files
}

func checkSettings(files []settingsFile) error {
	// turnedOnIn returns the file that has the last word on a key, if that word is true.
	turnedOnIn := func(managedOnly bool, key func(settings) *bool) (settingsFile, bool) {
		for _, file := range slices.Backward(files) {
			if value := key(file.settings); value != nil && (file.isManaged || !managedOnly) {
				return file, *value
			}
		}
		return settingsFile{}, false
	}
	if file, on := turnedOnIn(true, func(s settings) *bool { return s.AllowManagedHooksOnly }); on {
		return fmt.Errorf("allowManagedHooksOnly in %s allows only your administrator's hooks; ask them to remove it", file.path)
	}
	if file, on := turnedOnIn(false, func(s settings) *bool { return s.DisableAllHooks }); on {
		return fmt.Errorf("disableAllHooks in %s turns hooks off; remove it", file.path)
	}
	for _, name := range hooksOffVariables() {
		if file, on := turnedOnIn(false, func(s settings) *bool { return s.variable(name) }); on {
			return fmt.Errorf("env.%s in %s turns hooks off; remove it", name, file.path)
		}
	}
	if file, on := turnedOnIn(false, settings.disablesPlugin); on {
		return fmt.Errorf("enabledPlugins in %s turns reanchor's plugin off; remove %q from it", file.path, pluginID)
	}
	if file, on := turnedOnIn(true, func(s settings) *bool { return s.DisableSideloadFlags }); on {
		return fmt.Errorf("disableSideloadFlags in %s forbids --plugin-dir, which reanchor uses to add its hooks; "+
			"ask your administrator, or run `reanchor install claude` and start claude by itself", file.path)
	}
	return nil
}

func settingsCaveat(document string) string {
	if jsonc.HasExtras(document) {
		return "it has comments or trailing commas, so claude may ignore it"
	}
	var parsed settings
	if err := jsonc.Decode(document, &parsed); err == nil && parsed.disablesAllHooks() {
		return "it sets disableAllHooks, so no hook runs"
	}
	return ""
}
