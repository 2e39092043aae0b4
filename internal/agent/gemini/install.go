package gemini

import (
	"path/filepath"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/store"
)

func (Adapter) Install(target agent.InstallTarget) ([]agent.Edit, error) {
	dir := target.Project
	if dir == "" {
		dir = target.Dir(homeVariable)
	}
	// The hooks must detect a wrapped launch even when Gemini redacts their environment.
	hooks := handlers(restoreVariable(store.LaunchVariable) + target.Command())
	for i, hook := range hooks {
		hooks[i].Command = target.IfInstalled("{ " + hook.Command + "; }")
	}
	edit := target.HooksEdit(filepath.Join(dir, ".gemini", "settings.json"), hooks)
	edit.Caveat = func(document string) string {
		switch config := parseSettings(document).HooksConfig; {
		case config.Enabled != nil && !*config.Enabled, slices.Contains(config.Disabled, ownName):
			return "its hooksConfig turns the hooks off"
		case target.Project != "":
			return "gemini reads it only when it starts in that project's root, and you trust the folder"
		}
		return ""
	}
	return []agent.Edit{edit}, nil
}
