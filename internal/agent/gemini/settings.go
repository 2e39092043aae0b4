package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text/jsonc"
	"reanchor/internal/text/textfile"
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
		filepath.Join(realHome(setup), ".gemini", "settings.json"),
		filepath.Join(setup.Dir, ".gemini", "settings.json"),
		system,
	}
}

// realHome returns "" if there is none, which AddHooks reports.
func realHome(setup agent.Setup) string {
	o, _ := overlayFor(setup)
	return o.home
}

type settings struct {
	HooksConfig struct {
		Enabled  *bool
		Disabled []string
	}
	Security struct{ AllowedExtensions []string }
	Tools    struct{ Sandbox json.RawMessage }
}

// parseSettings ignores errors, because Gemini reports invalid settings itself.
func parseSettings(document string) (parsed settings) {
	_ = jsonc.Decode(document, &parsed)
	return parsed
}

// readIfAny returns "" for a file that cannot be read. Most of them do not exist.
func readIfAny(path string) string {
	document, _ := textfile.Read(path, maxSettings)
	return document
}

// CheckHookSettings lets each file override those before it. A sandbox can see neither the hooks nor the targets of
// the overlay's links.
func (Adapter) CheckHookSettings(setup agent.Setup) error {
	var hooksOff, onlyAllowed, sandboxed error
	errorIf := func(isSet bool, format, source string) error {
		if !isSet {
			return nil
		}
		return fmt.Errorf(format, source)
	}
	const inSandbox = "%s starts it in a sandbox, where reanchor's hooks cannot run; turn that off"
	for _, path := range settingsFiles(setup) {
		parsed := parseSettings(readIfAny(path))
		if slices.Contains(parsed.HooksConfig.Disabled, ownName) {
			return fmt.Errorf("hooksConfig.disabled in %s lists reanchor's hooks; remove %q from it", path, ownName)
		}
		if enabled := parsed.HooksConfig.Enabled; enabled != nil {
			hooksOff = errorIf(!*enabled, "hooksConfig.enabled in %s turns hooks off; set it to true", path)
		}
		if allowed := parsed.Security.AllowedExtensions; allowed != nil {
			onlyAllowed = errorIf(len(allowed) > 0, "security.allowedExtensions in %s blocks the extension that has reanchor's hooks; "+
				"remove it, or run `reanchor install gemini` and start gemini by itself", path)
		}
		if sandbox := parsed.Tools.Sandbox; len(sandbox) > 0 {
			sandboxed = errorIf(enablesSandbox(sandbox), inSandbox, "tools.sandbox in "+path)
		}
	}
	line := syntax().Parse(setup.Args)
	if line.Has("--no-sandbox") || joinedValues(line, "--sandbox") == "false" {
		sandboxed = nil
	}
	if value, source := sandboxVariable(setup); value != "" {
		sandboxed = errorIf(isOn(value), inSandbox, source)
	}
	if agent.Getenv(setup.Env, "SANDBOX") != "" {
		sandboxed = nil // Gemini takes that for being in its sandbox already.
	}
	enablement := filepath.Join(realHome(setup), ".gemini", "extensions", "extension-enablement.json")
	isDisabled := !line.Has("--extensions") && disablesOurExtension(readIfAny(enablement), setup.Dir)
	return cmp.Or(hooksOff, onlyAllowed, sandboxed, errorIf(isDisabled, `%s disables the extension that has reanchor's hooks; remove "`+ownName+`" from it`, enablement))
}

// sandboxVariable returns the value of GEMINI_SANDBOX, and where it is set. Gemini loads only the nearest .env file.
func sandboxVariable(setup agent.Setup) (value, source string) {
	const name = "GEMINI_SANDBOX"
	if value := agent.Getenv(setup.Env, name); value != "" {
		return value, name
	}
	var dirs []string
	for dir := setup.Dir; !slices.Contains(dirs, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	for _, dir := range append(dirs, realHome(setup)) {
		for _, path := range []string{filepath.Join(dir, ".gemini", ".env"), filepath.Join(dir, ".env")} {
			document, err := textfile.Read(path, maxSettings)
			if err != nil {
				continue
			}
			assignment := regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?` + name + `[ \t]*=[ \t]*["']?([\w-]*)`)
			for _, match := range assignment.FindAllStringSubmatch(document, -1) {
				value = match[1]
			}
			return value, name + " in " + path
		}
	}
	return "", ""
}

// disablesOurExtension reads what `/extensions disable` writes. The last rule that matches dir counts.
func disablesOurExtension(enablement, dir string) (disabled bool) {
	for _, rule := range agent.Lenient[map[string]struct{ Overrides []string }]([]byte(enablement))[ownName].Overrides {
		pattern, disables := strings.CutPrefix(rule, "!")
		parent, coversBelow := strings.CutSuffix(pattern, "*")
		if parent == dir+"/" || coversBelow && strings.HasPrefix(dir+"/", parent) {
			disabled = disables
		}
	}
	return disabled
}

func enablesSandbox(setting json.RawMessage) bool {
	if setting[0] == '{' {
		return agent.Lenient[struct{ Enabled bool }](setting).Enabled
	}
	return isOn(strings.Trim(string(setting), `"`))
}

func isOn(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "null"}, strings.ToLower(value))
}
