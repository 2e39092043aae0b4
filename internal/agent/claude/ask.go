package claude

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent"
)

// answeredVariable tells our hook that another hook may answer dialogs in the person's place.
const answeredVariable = "REANCHOR_CLAUDE_DIALOGS_ANSWERED"

// onScreen reports whether the claude that started this hook shows its interactive screen.
func onScreen() bool { return os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli" }

// IsInteractive implements agent.Screener.
func (Adapter) IsInteractive() bool { return onScreen() }

// asks reports whether an "ask" answer opens a dialog that only the person answers. On the screen
// it does in these modes, over any allow rule and in subagents, and offers only Yes and No.
func (p payload) asks() bool {
	modes := []string{"default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"}
	// Without the screen, a program may be the one to answer: the SDK's host, or a permission tool.
	return onScreen() && os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" &&
		slices.Contains(modes, p.PermissionMode) && os.Getenv(answeredVariable) == ""
}

// hookMayAnswer looks for a PermissionRequest hook, whose Yes no later hook tells from a person's.
func hookMayAnswer(setup agent.Setup) bool {
	const event = `"PermissionRequest"`
	return slices.ContainsFunc(setup.Args, func(arg string) bool { return strings.Contains(arg, event) }) ||
		slices.ContainsFunc(hookFiles(setup), func(path string) bool {
			if !filepath.IsAbs(path) {
				path = filepath.Join(setup.Dir, path)
			}
			return bytes.Contains(head(path), []byte(event))
		})
}

// hookFiles lists the settings and plugin files from which a launch may take hooks.
func hookFiles(setup agent.Setup) []string {
	config := cmp.Or(agent.Getenv(setup.Env, "CLAUDE_CONFIG_DIR"), filepath.Join(agent.Getenv(setup.Env, "HOME"), ".claude"))
	files := []string{
		filepath.Join(config, "settings.json"),
		"/etc/claude-code/managed-settings.json",
		"/Library/Application Support/ClaudeCode/managed-settings.json",
	}
	for dir := setup.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		files = append(files, filepath.Join(dir, ".claude", "settings.json"), filepath.Join(dir, ".claude", "settings.local.json"))
	}
	line := syntax().Parse(setup.Args)
	files = append(files, line.Values("--settings")...)
	for _, root := range append(pluginRoots(config, ""), line.Values("--plugin-dir")...) {
		files = append(files, filepath.Join(root, "hooks", "hooks.json"), filepath.Join(root, ".claude-plugin", "plugin.json"))
	}
	return files
}
