package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/jsonc"
)

// wakeTimeout is in seconds. A JavaScript timer can count only 24 days.
const wakeTimeout = 20 * 24 * 60 * 60

// blockOnFailure stops a call whose hook is killed, late or missing, since the guard might have held it.
const blockOnFailure = "block"

const pluginName = "claude-plugin"

// dialogHookVariable tells our hook that another hook may answer dialogs in the person's place.
const dialogHookVariable = "REANCHOR_CLAUDE_DIALOGS_ANSWERED"

type pluginManifest struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`
}

// hookCommand has Args, so Claude Code runs it without a shell and nothing needs quoting.
type hookCommand struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Timeout int      `json:"timeout"`

	OnFailure string `json:"onFailure,omitempty"`

	// Rewake runs the hook in the background, and starts a turn when it exits 2. The model reads Message before the
	// hook's output, and the person sees Summary.
	Rewake  bool   `json:"asyncRewake,omitempty"`
	Message string `json:"rewakeMessage,omitempty"`
	Summary string `json:"rewakeSummary,omitempty"`
}

// AddHooks passes our hooks as a plugin, so that they run in addition to the user's.
func (a Adapter) AddHooks(_ context.Context, setup agent.Setup) (agent.HookedCommand, error) {
	dir := filepath.Join(setup.Scratch, pluginName)
	if err := writePlugin(dir, setup); err != nil {
		return agent.HookedCommand{}, fmt.Errorf("cannot write the hooks for claude: %w", err)
	}
	// Our flags go first, where they cannot become a value of the user's flag or follow a "--". `note` and
	// `recall` change nothing, so they are allowed without a dialog.
	allow := "--allowedTools=Bash(" + shell.Join([]string{setup.Command})
	ours := []string{allow + " note:*)", allow + recallRule, "--plugin-dir", dir}
	hooked := agent.HookedCommand{Args: append(ours, setup.Args...)}
	if a.HookMayAnswer(setup) {
		hooked.Env = []string{dialogHookVariable + "=1"}
	}
	return hooked, nil
}

// RestoreHooks recreates only the directory. Claude Code remembers a plugin's hooks, but skips them while its
// directory is missing.
func (Adapter) RestoreHooks(scratch string) {
	_ = os.MkdirAll(filepath.Join(scratch, pluginName), 0o700) // The next call tries again.
}

func writePlugin(dir string, setup agent.Setup) error {
	hook, wake := setup.Hook, setup.Wake
	if len(hook) == 0 {
		return errors.New("the hook's command line is empty")
	}
	hooks := map[string][]hookGroup{}
	for _, kind := range hookEvents() {
		command := hookCommand{Type: "command", Command: hook[0], Args: hook[1:], Timeout: kind.timeout()}
		if kind.point == agent.BeforeTool && setup.HookIsRestored {
			command.OnFailure = blockOnFailure
		}
		hooks[kind.name] = []hookGroup{{Matcher: kind.matcher(), Hooks: []hookCommand{command}}}
	}
	if len(wake) > 0 {
		waiter := hookGroup{Hooks: []hookCommand{{
			Type: "command", Command: wake[0], Args: wake[1:], Timeout: wakeTimeout,
			Rewake: true, Message: "From the supervisor of this session:", Summary: "Woken by reanchor",
		}}}
		// Esc fires no hook, so the start of a turn has to replace the waiter that started that turn.
		for _, name := range []string{"SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "Notification"} {
			hooks[name] = append(hooks[name], waiter)
		}
	}
	manifest := pluginManifest{Name: "reanchor", Description: "Re-anchors the agent after a context reset"}
	if err := writeJSON(filepath.Join(dir, ".claude-plugin", "plugin.json"), manifest); err != nil {
		return err
	}
	return writeJSON(filepath.Join(dir, "hooks", "hooks.json"), map[string]map[string][]hookGroup{"hooks": hooks})
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// HookMayAnswer looks for a PermissionRequest hook. Later hooks cannot distinguish its Yes from a person's.
func (Adapter) HookMayAnswer(setup agent.Setup) bool {
	const name = `"PermissionRequest"`
	return slices.ContainsFunc(setup.Args, func(arg string) bool { return strings.Contains(arg, name) }) ||
		slices.ContainsFunc(hookFiles(setup), func(path string) bool {
			return bytes.Contains(readHead(agent.AbsPath(setup.Dir, path)), []byte(name))
		})
}

// hookFiles lists the settings and plugin files that may define hooks for a launch.
func hookFiles(setup agent.Setup) []string {
	config := configDir(setup.Env)
	files := append(managedFiles(), filepath.Join(config, "settings.json"))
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

// installedPlugins is keyed by PLUGIN@MARKETPLACE.
type installedPlugins struct {
	Plugins map[string][]struct {
		Path string `json:"installPath"`
	} `json:"plugins"`
}

// pluginRoots returns the directories of the installed plugins whose keys begin with prefix.
func pluginRoots(config, prefix string) []string {
	installed := agent.Lenient[installedPlugins](readHead(filepath.Join(config, "plugins", "installed_plugins.json"))).Plugins
	var roots []string
	for _, key := range slices.Sorted(maps.Keys(installed)) {
		if strings.HasPrefix(key, prefix) {
			for _, installation := range installed[key] {
				roots = append(roots, installation.Path)
			}
		}
	}
	return roots
}

// These end the rules that allow `note` and `recall`, which change nothing and so need no dialog.
const (
	noteRule   = " note --print:*)"
	recallRule = " recall:*)"
)

func (Adapter) Install(target agent.InstallTarget) ([]agent.Edit, error) {
	path := filepath.Join(target.Dir("CLAUDE_CONFIG_DIR", ".claude"), "settings.json")
	if target.Project != "" {
		path = filepath.Join(target.Project, ".claude", "settings.local.json")
	}
	var handlers []agent.EventHandler
	for _, kind := range hookEvents() {
		handler := agent.Handler{Type: "command", Command: target.IfInstalled(target.Command()), Timeout: kind.timeout()}
		if kind.point == agent.BeforeTool {
			handler.OnFailure = blockOnFailure
		}
		handlers = append(handlers, agent.EventHandler{Event: kind.name, Matcher: kind.matcher(), Handler: handler})
	}
	hooks, ruleStart := target.HooksEdit(path, handlers), "Bash("+shell.Join(target.Hook[:1])
	return []agent.Edit{{
		Path: path, Private: target.Project != "", Caveat: settingsCaveat,
		Add: func(document string) (_ string, err error) {
			document, err = hooks.Add(document)
			if err != nil {
				return "", err
			}
			document, err = removeRules(document, ruleStart)
			if err != nil {
				return "", err
			}
			document, err = jsonc.Append(document, []string{"permissions", "allow"}, ruleStart+noteRule)
			if err != nil {
				return "", err
			}
			return jsonc.Append(document, []string{"permissions", "allow"}, ruleStart+recallRule)
		},
		Remove: func(document string) (_ string, err error) {
			document, err = hooks.Remove(document)
			if err != nil {
				return "", err
			}
			return removeRules(document, "")
		},
	}}, nil
}

// removeRules removes the rules of every install, except those that begin with keptStart. A rule for `recall` is ours
// only beside a rule for `note` that names the same program, because the user may have allowed some other `recall`.
func removeRules(document, keptStart string) (string, error) {
	var recallRules []string
	allow := []string{"permissions", "allow", jsonc.Any}
	document, err := jsonc.Remove(document, allow, func(rule string) bool {
		start, isNote := strings.CutSuffix(rule, noteRule)
		if !isNote || start == keptStart || !strings.HasPrefix(start, "Bash(") {
			return false
		}
		recallRules = append(recallRules, start+recallRule)
		return true
	})
	if err != nil {
		return "", err
	}
	return jsonc.Remove(document, allow, func(rule string) bool { return slices.Contains(recallRules, rule) })
}
