package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/text/textfile"
)

// instructionFiles are all that the block may have been put in.
func instructionFiles(root string) []string {
	return existingFiles(root, "AGENTS.md", "AGENTS.override.md", "CLAUDE.md", ".claude/CLAUDE.md")
}

// targets chooses among the files that the project has. Codex reads AGENTS.override.md, or else
// AGENTS.md. Claude Code reads AGENTS.md only where there is no CLAUDE.md of any kind, or one imports it.
func targets(root string) []string {
	files := existingFiles(root, "AGENTS.md", "AGENTS.override.md")
	claude := existingFiles(root, "CLAUDE.md", ".claude/CLAUDE.md")
	local := existingFiles(root, "CLAUDE.local.md")
	switch {
	case len(existingFiles(root, "AGENTS.md")) > 0 && slices.ContainsFunc(slices.Concat(claude, local), importsAgents):
		return files
	case len(claude) > 0:
		return append(files, claude[0])
	case len(local) > 0:
		return append(files, filepath.Join(root, "CLAUDE.md"))
	}
	return append(files, filepath.Join(root, "AGENTS.md"))
}

func existingFiles(root string, names ...string) []string {
	var paths []string
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(root, name)); err == nil {
			paths = append(paths, filepath.Join(root, name))
		}
	}
	return paths
}

func importsAgents(path string) bool {
	content, _ := textfile.Read(path, maxFile) // If it cannot be read, editing it will say so.
	imports := []string{"@AGENTS.md", "@./AGENTS.md"}
	if filepath.Base(filepath.Dir(path)) == ".claude" {
		imports = []string{"@../AGENTS.md"}
	}
	return slices.ContainsFunc(strings.Fields(content), func(word string) bool { return slices.Contains(imports, word) })
}
