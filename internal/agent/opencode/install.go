package opencode

import (
	"errors"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text/textfile"
)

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
				return "", errors.New("reanchor did not write it; give it another name")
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
