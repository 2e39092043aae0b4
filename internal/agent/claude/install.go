package claude

import (
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/jsonc"
)

// noteRule is the end of the rule that allows `note`, which changes nothing and so needs no dialog.
const noteRule = " note --print:*)"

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
		handlers = append(handlers, agent.EventHandler{Event: kind.name, Handler: handler})
	}
	hooks, rule := target.HooksEdit(path, handlers), "Bash("+shell.Join(target.Hook[:1])+noteRule
	return []agent.Edit{{
		Path: path, Private: target.Project != "", Caveat: settingsCaveat,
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

type settings struct {
	DisableAllHooks bool `json:"disableAllHooks"`
}

func settingsCaveat(document string) string {
	if jsonc.HasExtras(document) {
		return "it has comments or trailing commas, for which claude may ignore it"
	}
	var parsed settings
	if err := jsonc.Decode(document, &parsed); err == nil && parsed.DisableAllHooks {
		return "it sets disableAllHooks, so no hook runs"
	}
	return ""
}
