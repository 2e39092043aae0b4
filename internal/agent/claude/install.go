package claude

import (
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/jsonc"
)

// noteRule ends the permission for a note, which changes nothing and must cost the person no dialog.
const noteRule = " note --print:*)"

// Install implements agent.Installer.
func (Adapter) Install(site agent.InstallTarget) ([]agent.Edit, error) {
	path := filepath.Join(site.Dir("CLAUDE_CONFIG_DIR", ".claude"), "settings.json")
	if site.Project != "" {
		path = filepath.Join(site.Project, ".claude", "settings.local.json")
	}
	var handlers []agent.EventHandler
	for _, kind := range hookEvents() {
		handler := agent.Handler{Type: "command", Command: site.IfInstalled(site.Command()), Timeout: hookTimeout}
		switch kind.point {
		case agent.Stop:
			handler.Timeout = int(agent.StopTimeout.Seconds())
		case agent.BeforeTool:
			handler.OnFailure = blockOnFailure
		}
		handlers = append(handlers, agent.EventHandler{Event: kind.name, Handler: handler})
	}
	hooks, rule := site.HooksEdit(path, handlers), "Bash("+shell.Join(site.Hook[:1])+noteRule
	return []agent.Edit{{
		Path: path, Private: site.Project != "", Caveat: settingsCaveat,
		Add: func(document string) (_ string, err error) {
			document, err = hooks.Add(document)
			if err != nil {
				return "", err
			}
			document, err = removeNoteRules(document, rule)
			if err != nil {
				return "", err
			}
			return jsonc.Append(document, []string{"permissions", "allow"}, rule)
		},
		Remove: func(document string) (_ string, err error) {
			document, err = hooks.Remove(document)
			if err != nil {
				return "", err
			}
			return removeNoteRules(document, "")
		},
	}}, nil
}

func removeNoteRules(document, except string) (string, error) {
	return jsonc.Remove(document, []string{"permissions", "allow", jsonc.Any}, func(rule string) bool {
		return rule != except && strings.HasPrefix(rule, "Bash(") && strings.HasSuffix(rule, noteRule)
	})
}

// settings is the part of Claude Code's settings that we read.
type settings struct {
	DisableAllHooks bool `json:"disableAllHooks"`
}

func settingsCaveat(document string) string {
	var parsed settings
	switch {
	case jsonc.HasExtras(document):
		return "it has comments or trailing commas, for which claude may ignore it"
	case jsonc.Decode(document, &parsed) == nil && parsed.DisableAllHooks:
		return "it sets disableAllHooks, so no hook runs"
	}
	return ""
}
