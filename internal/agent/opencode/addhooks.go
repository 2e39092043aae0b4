package opencode

import (
	"context"
	_ "embed" // for the plugin
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text/jsonc"
	"reanchor/internal/text/textfile"
)

const (
	configVariable = "OPENCODE_CONFIG_CONTENT"
	pluginName     = "reanchor-launch.js"

	// Before it loads any plugin, OpenCode installs a package that ours does not need. Offline, npm's retries make
	// that take over a minute. The plugin recognises this spelling of zero as ours, and unsets it.
	retriesVariable = "npm_config_fetch_retries"
	noRetries       = "00"
)

//go:embed plugin.js
var pluginCode string

// settings are written at the top of the plugin.
type settings struct {
	Hook []string `json:"hook"`
	Wake []string `json:"wake,omitempty"`
	// Opening is our prompt for a resumed interactive session, which ignores --prompt.
	Opening firstPrompt `json:"opening,omitzero"`
	// Loaded is the file that the plugin creates as it loads.
	Loaded string `json:"loaded,omitempty"`
}

type firstPrompt struct {
	Session string `json:"session"`
	Prompt  string `json:"prompt"`
}

func (s settings) plugin() string {
	encoded, _ := json.Marshal(s) // strings always encode
	return fmt.Sprintf("const settings = %s\nconst killedText = %q\n\n%s", encoded, agent.KilledText, pluginCode)
}

func (Adapter) CheckHookSettings(setup agent.Setup) error {
	if slices.Contains([]string{"1", "true", "yes", "y", "on"}, strings.ToLower(agent.Getenv(setup.Env, "OPENCODE_PURE"))) {
		return errors.New("OPENCODE_PURE turns plugins off; unset it")
	}
	return nil
}

// AddHooks adds our plugin to the user's.
func (Adapter) AddHooks(_ context.Context, setup agent.Setup) (agent.HookedCommand, error) {
	loaded := filepath.Join(setup.Scratch, loadedName)
	_ = os.Remove(loaded) // The launch's last process may have left it.
	path := filepath.Join(setup.Scratch, pluginName)
	config, err := withPlugin(agent.Getenv(setup.Env, configVariable), path)
	if err != nil {
		return agent.HookedCommand{}, fmt.Errorf("cannot add a plugin to %s: %w", configVariable, err)
	}
	args, first := takeFirstPrompt(setup.Args)
	if err := os.WriteFile(path, []byte(settings{setup.Hook, setup.Wake, first, loaded}.plugin()), 0o600); err != nil {
		return agent.HookedCommand{}, fmt.Errorf("cannot write the plugin for opencode: %w", err)
	}
	// OpenCode prefers PWD to its working directory, and a restart may be in another directory.
	env := []string{configVariable + "=" + config, "PWD=" + setup.Dir}
	if agent.Getenv(setup.Env, retriesVariable)+agent.Getenv(setup.Env, strings.ToUpper(retriesVariable)) == "" {
		env = append(env, retriesVariable+"="+noRetries)
	}
	if agent.Getenv(setup.Env, commandVariable) != "" {
		env = append(env, commandVariable+"=") // Another launch's agent started this one.
	}
	return agent.HookedCommand{Args: args, Env: env}, nil
}

// withPlugin adds the plugin at path to a configuration, replacing that of an outer launch.
func withPlugin(config, path string) (string, error) {
	address := (&url.URL{Scheme: "file", Path: path}).String()
	ours := regexp.MustCompile(`"file://[^"]*/` + regexp.QuoteMeta(pluginName) + `"`)
	return jsonc.Append(ours.ReplaceAllLiteralString(config, agent.QuoteJSON(address)), []string{"plugin"}, address)
}

// takeFirstPrompt removes from args the prompt that Continue added for a resumed interactive session.
func takeFirstPrompt(args []string) ([]string, firstPrompt) {
	line := syntax().Parse(args)
	first := firstPrompt{lastValue(line, "--session"), lastValue(line, "--prompt")}
	i := slices.Index(args, "--prompt="+first.Prompt)
	if i < 0 || first.Session == "" || !strings.HasPrefix(first.Prompt, agent.OwnPrefix) {
		return args, firstPrompt{}
	}
	return slices.Delete(slices.Clone(args), i, i+1), first
}

const installedMark = "// Written by `reanchor install opencode`, which replaces any edit."

// Install changes no settings, because OpenCode loads every file in a plugins directory.
func (Adapter) Install(target agent.InstallTarget) ([]agent.Edit, error) {
	dir := filepath.Join(target.Dir("XDG_CONFIG_HOME", ".config"), "opencode")
	if target.Project != "" {
		dir = filepath.Join(target.Project, ".opencode")
	} else if target.Getenv("OPENCODE_CONFIG_DIR") != "" {
		dir = target.Dir("OPENCODE_CONFIG_DIR")
	}
	ours := func(document string) bool {
		return strings.HasPrefix(textfile.TrimBOM(document), installedMark)
	}
	return []agent.Edit{{
		Path: filepath.Join(dir, "plugins", "reanchor.js"), Private: target.Project != "",
		Add: func(document string) (string, error) {
			if document != "" && !ours(document) {
				return "", errors.New("reanchor did not write this file; rename it")
			}
			return installedMark + "\n" + settings{Hook: target.Hook}.plugin(), nil
		},
		Remove: func(document string) (string, error) {
			if ours(document) {
				return "", nil
			}
			return document, nil
		},
	}}, nil
}
