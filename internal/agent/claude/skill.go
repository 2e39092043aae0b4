package claude

import (
	"path/filepath"
	"strings"

	"reanchor/protocol"
)

func promptExpanded(p payload) []protocol.Event {
	if p.ExpansionType != "slash_command" {
		return nil
	}
	return skillLoaded(p, p.CommandName)
}

// skillLoaded looks for the file of a skill or a custom command, which no hook names. A skill that
// lives elsewhere is learnt from the transcript: a plugin's need not be where it was installed.
func skillLoaded(p payload, name string) []protocol.Event {
	name = strings.TrimPrefix(name, "/")
	if !filepath.IsLocal(namePath(name)) {
		return nil
	}
	// The transcript is CONFIG/projects/PROJECT/SESSION.jsonl, wherever the configuration is.
	config := filepath.Join(p.Transcript, "..", "..", "..")
	paths := definitions(config, name) // the user's own hides the project's
	for dir := p.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		paths = append(paths, definitions(filepath.Join(dir, ".claude"), name)...)
	}
	if plugin, inner, ok := strings.Cut(name, ":"); ok {
		for _, root := range pluginRoots(config, plugin+"@") {
			paths = append(paths, commandFile(root, inner))
		}
	}
	path := firstFile(paths)
	if path == "" {
		return nil
	}
	return []protocol.Event{{Kind: protocol.SkillLoaded, Name: name, Path: path}}
}

// definitions lists the files under root that would define name.
func definitions(root, name string) []string {
	return []string{filepath.Join(root, "skills", namePath(name), "SKILL.md"), commandFile(root, name)}
}

func commandFile(root, name string) string {
	return filepath.Join(root, "commands", namePath(name)+".md")
}

func namePath(name string) string { return strings.ReplaceAll(name, ":", "/") }

// skillBody reads the line that claude puts above a skill's text.
func skillBody(text string) []protocol.Event {
	rest, ok := strings.CutPrefix(text, "Base directory for this skill: ")
	if !ok {
		return nil
	}
	dir, _, _ := strings.Cut(rest, "\n")
	return []protocol.Event{{Kind: protocol.SkillLoaded, Name: filepath.Base(dir), Path: filepath.Join(dir, "SKILL.md")}}
}
