package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"reanchor/internal/sys/fsutil"
)

// The values of a list's `items` tag.
const (
	itemsAreText     = "text"     // an item may have a colon
	itemsArePaths    = "paths"    // patterns of the project's files
	itemsAreAnywhere = "anywhere" // patterns that may also name files outside the project
)

// itemsOf returns the items that a list's value stands for, as the person meant them.
func (d *decoder) itemsOf(node *yaml.Node, form, key string) (items []*yaml.Node) {
	written, isList := []*yaml.Node{node}, node.Kind == yaml.SequenceNode
	if isList {
		written = node.Content
	}
	for _, item := range written {
		isPattern := (form == itemsArePaths || form == itemsAreAnywhere) && item.Kind == yaml.ScalarNode
		switch {
		case isNull(item):
		case form == itemsAreText && isList:
			items = append(items, joinAtColon(item))
		case isPattern:
			patterns := []string{item.Value}
			if !isList || quoteOf(item) == "" {
				patterns = splitPatterns(item.Value)
			}
			for _, pattern := range patterns {
				if form == itemsArePaths {
					pattern = d.fromRoot(pattern, item.Line, key)
				}
				items = append(items, textAt(item.Line, pattern))
			}
		default:
			items = append(items, item)
		}
	}
	return items
}

// joinAtColon returns an item such as `Note: never edit it` as text, although YAML reads a mapping.
func joinAtColon(item *yaml.Node) *yaml.Node {
	if item.Kind != yaml.MappingNode || len(item.Content) != 2 {
		return item
	}
	before, after := item.Content[0], item.Content[1]
	if before.Kind != yaml.ScalarNode || after.Kind != yaml.ScalarNode {
		return item
	}
	written := func(part *yaml.Node) string { return quoteOf(part) + part.Value + quoteOf(part) }
	return textAt(item.Line, strings.TrimSpace(written(before)+": "+written(after)))
}

func quoteOf(scalar *yaml.Node) string {
	switch scalar.Style {
	case yaml.SingleQuotedStyle:
		return "'"
	case yaml.DoubleQuotedStyle:
		return `"`
	}
	return ""
}

// splitPatterns reads `a/, b/`, `a/ b/` and one pattern a line. What may also be one name with a comma counts both ways.
func splitPatterns(written string) (patterns []string) {
	for line := range strings.Lines(written) {
		line = strings.TrimSpace(line)
		parts := splitOutsideBraces(line)
		mayBeCutName := func(part string) bool { return !strings.HasSuffix(part, "/") && !strings.Contains(part, "*") }
		if len(parts) > 1 && slices.ContainsFunc(parts[:len(parts)-1], mayBeCutName) {
			patterns = append(patterns, line)
		}
		patterns = append(patterns, parts...)
	}
	return patterns
}

// splitOutsideBraces splits at a comma, and at a space after a slash or before a star.
func splitOutsideBraces(line string) (parts []string) {
	depth, start := 0, 0
	add := func(end int) {
		if part := strings.TrimSpace(line[start:end]); part != "" {
			parts = append(parts, part)
		}
		start = end + 1
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case depth > 0:
		case c == ',', c == ' ' && (strings.HasSuffix(line[:i], "/") || strings.HasPrefix(line[i:], " *.")):
			add(i)
		}
	}
	add(len(line))
	return parts
}

// fromRoot rewrites a pattern that begins with the home directory or the project's absolute path.
func (d *decoder) fromRoot(pattern string, line int, key string) string {
	path, _ := fsutil.ExpandHome(pattern) // After an error it is unchanged.
	if d.root == "" || !strings.HasPrefix(path, "/") {
		return pattern
	}
	if below, isBelow := fsutil.Below(fsutil.Resolve(d.root), fsutil.Resolve(filepath.Clean(path))); isBelow && below != "." {
		return "/" + below
	}
	if path != pattern {
		what := fmt.Sprintf("has %q, which matches nothing: patterns are relative to the project root, %s", shown(pattern), d.root)
		d.problems = append(d.problems, problem{line: line, key: key, what: what, isNote: true})
	}
	return pattern
}
