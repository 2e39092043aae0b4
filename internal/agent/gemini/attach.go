package gemini

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/store"
	"reanchor/internal/store/inbox"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/jsonc"
	"reanchor/internal/text/textfile"
)

const (
	// ownName is that of our extension, and of each of our hooks.
	ownName = "reanchor"
	// unredactedPrefix begins the variables that Gemini passes to hooks even where it redacts the rest.
	unredactedPrefix = "GEMINI_CLI_"
	maxSettings      = 4 << 20
)

// fallbackGuard follows the hook before a tool. If that dies, Gemini would run any command, or with
// some statuses none: this stops only the calls that have a word of an action in them.
const fallbackGuard = ` || { printf %s "$reanchor_payload" | grep -Eq '"tool_name":"(run_shell_command|mcp_).*(commit|push|publish|release|deploy|apply|destroy|delete|merge|rm -)'` +
	` && echo '{"decision":"deny","reason":"The reanchor hook crashed, so it cannot tell whether this is approved. Do not work around it; tell the user."}'; true; }`

// hookGroup is an entry under an event's name, in an extension's hooks or in the settings.
type hookGroup struct {
	Sequential bool          `json:"sequential,omitempty"`
	Hooks      []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
}

// hooksRunning gives our hooks by event, for the hook's command line.
func hooksRunning(command string) map[string][]hookGroup {
	groups := map[string][]hookGroup{}
	for _, kind := range hookEvents() {
		// Gemini reads most statuses as "block", and lets a command run when its hook is late.
		script := command + " || true"
		if kind.point == agent.BeforeTool {
			script = `reanchor_payload=$(cat); printf %s "$reanchor_payload" | ` + command + fallbackGuard
		}
		groups[kind.name] = []hookGroup{{
			// Of edits to a request that are made side by side, only the last would count.
			Sequential: kind.name == beforeModel,
			Hooks:      []hookCommand{{Name: ownName, Type: "command", Command: script, Timeout: agent.StopTimeout.Milliseconds()}},
		}}
	}
	return groups
}

// Attach implements agent.Adapter.
func (a Adapter) Attach(_ context.Context, setup agent.Setup) (agent.Attachment, error) {
	attachment := agent.Attachment{Args: setup.Args}
	if a.Inspect(setup.Args).HooksOff != "" {
		return attachment, nil
	}
	o, err := overlayFor(setup)
	if err != nil {
		return attachment, err
	}
	if err := checkSettings(o.home, setup); err != nil {
		return attachment, err
	}
	var restore string
	for _, name := range []string{store.LaunchVariable, inbox.Variable} {
		restore += fmt.Sprintf(`%s="$%s%[1]s" `, name, unredactedPrefix)
		attachment.Env = append(attachment.Env, unredactedPrefix+name+"="+agent.Getenv(setup.Env, name))
	}
	if err := errors.Join(writeExtension(o, restore+shell.Join(setup.Hook)), o.sync()); err != nil {
		return attachment, err
	}
	attachment.Env = append(attachment.Env, homeVariable+"="+o.dir)
	if firstEnabled(syntax().Parse(setup.Args), "--extensions") != "" {
		attachment.Args = append([]string{"--extensions=" + ownName}, setup.Args...)
	}
	return attachment, nil
}

func writeExtension(o overlay, command string) error {
	dir := filepath.Join(o.dir, ownExtension)
	if err := os.MkdirAll(filepath.Join(dir, "hooks"), 0o700); err != nil {
		return err
	}
	hooks, err := json.Marshal(struct {
		Hooks map[string][]hookGroup `json:"hooks"`
	}{hooksRunning(command)})
	return errors.Join(err,
		renameio.WriteFile(filepath.Join(dir, "hooks", "hooks.json"), hooks, 0o600),
		renameio.WriteFile(filepath.Join(dir, "gemini-extension.json"), []byte(`{"name":"`+ownName+`","version":"1.0.0"}`), 0o600),
		renameio.WriteFile(filepath.Join(o.dir, homeFile), []byte(o.home), 0o600))
}

// checkSettings fails if the settings keep our hooks from running. A sandbox sees neither them nor
// what the overlay links to.
func checkSettings(home string, setup agent.Setup) error {
	var off, sandboxed string
	for _, dir := range []string{home, setup.Dir} {
		var settings struct {
			HooksConfig struct {
				Enabled  *bool
				Disabled []string
			}
			Tools struct{ Sandbox json.RawMessage }
		}
		path := filepath.Join(dir, ".gemini", "settings.json")
		document, _ := textfile.Read(path, maxSettings) // Gemini tells of settings that cannot be read.
		_ = jsonc.Decode(document, &settings)
		if slices.Contains(settings.HooksConfig.Disabled, ownName) {
			return fmt.Errorf("hooksConfig.disabled in %s names them; take %q out of it", path, ownName)
		}
		if enabled := settings.HooksConfig.Enabled; enabled != nil {
			off = ""
			if !*enabled {
				off = path
			}
		}
		if sandbox := string(settings.Tools.Sandbox); sandbox != "" {
			sandboxed = ""
			if isOn(strings.Trim(sandbox, `"`)) && (sandbox[0] != '{' || agent.Lenient[struct{ Enabled bool }]([]byte(sandbox)).Enabled) {
				sandboxed = "tools.sandbox in " + path
			}
		}
	}
	if sandbox := agent.Getenv(setup.Env, "GEMINI_SANDBOX"); sandbox != "" {
		sandboxed = ""
		if isOn(sandbox) {
			sandboxed = "GEMINI_SANDBOX"
		}
	}
	switch {
	case off != "":
		return fmt.Errorf("hooksConfig.enabled in %s turns hooks off; set it to true", off)
	case sandboxed != "":
		return fmt.Errorf("%s starts it in a sandbox, where they cannot run", sandboxed)
	}
	return nil
}

func isOn(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "null"}, strings.ToLower(value))
}
