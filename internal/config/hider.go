package config

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/sys/git"
	"reanchor/internal/text/redact"
)

// Hider reports whether the contents of a file must not be shown.
type Hider func(path string) bool

// Hider returns a Hider for paths that are absolute or relative to dir.
func (c Config) Hider(dir string) Hider {
	root := dir
	if found, err := git.Find(dir); err == nil {
		root = found.Root
	}
	paths := c.Paths(root)
	return func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		relative, err := filepath.Rel(root, path)
		if err != nil || !filepath.IsLocal(relative) {
			return redact.Paths{}.Hidden(strings.TrimPrefix(path, "/"))
		}
		return paths.Hidden(relative)
	}
}

// Output returns a command's output without what may have come from a hidden file.
func (hidden Hider) Output(output, command string) string {
	isPunctuation := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'"();|&<>=,:`, r) }
	for _, word := range strings.FieldsFunc(command, isPunctuation) {
		if hidden(word) {
			return "(not shown: the command names " + word + ", which is secret or excluded)"
		}
	}
	lines := strings.Split(output, "\n")
	var cited []string
	for i, line := range lines {
		if path, isDiff := strings.CutPrefix(line, "+++ b/"); isDiff && hidden(path) {
			return "(not shown: it holds a diff of " + path + ", which is secret or excluded)"
		}
		if path, _, cites := strings.Cut(line, ":"); cites && !strings.Contains(path, " ") && hidden(path) {
			lines[i] = path + ": (not shown)"
			if !slices.Contains(cited, path) {
				cited = append(cited, path)
			}
		}
	}
	for _, path := range cited {
		for i, line := range lines {
			if strings.HasPrefix(line, path+"-") { // grep shows the lines around a match like this.
				lines[i] = path + ": (not shown)"
			}
		}
	}
	return strings.Join(lines, "\n")
}
