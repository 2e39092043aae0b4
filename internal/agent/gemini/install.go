package gemini

import (
	"fmt"
	"path/filepath"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/store"
	"reanchor/internal/text/jsonc"
)

// Install implements agent.Installer.
func (Adapter) Install(site agent.InstallTarget) ([]agent.Edit, error) {
	dir := site.Project
	if dir == "" {
		dir = site.Dir(homeVariable)
	}
	// The hooks must know of a wrapped launch even where Gemini redacts their environment.
	groups := hooksRunning(fmt.Sprintf(`%s="$%s%[1]s" %[3]s`, store.LaunchVariable, unredactedPrefix, site.Command()))
	var handlers []agent.EventHandler
	for _, kind := range hookEvents() {
		group := groups[kind.name][0]
		hook := group.Hooks[0]
		handlers = append(handlers, agent.EventHandler{Event: kind.name, Sequential: group.Sequential, Handler: agent.Handler{
			Name: hook.Name, Type: hook.Type, Command: site.IfInstalled("{ " + hook.Command + "; }"), Timeout: int(hook.Timeout),
		}})
	}
	edit := site.HooksEdit(filepath.Join(dir, ".gemini", "settings.json"), handlers)
	edit.Caveat = func(document string) string {
		settings := struct {
			HooksConfig struct {
				Enabled  *bool
				Disabled []string
			}
		}{}
		_ = jsonc.Decode(document, &settings) // Gemini tells of settings of the wrong kind.
		switch config := settings.HooksConfig; {
		case config.Enabled != nil && !*config.Enabled, slices.Contains(config.Disabled, ownName):
			return "its hooksConfig turns the hooks off"
		case site.Project != "":
			return "gemini reads it only when it starts in that project's root, and you trust the folder"
		}
		return ""
	}
	return []agent.Edit{edit}, nil
}
