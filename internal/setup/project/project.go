package project

import (
	_ "embed" // for the configuration
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"reanchor/internal/config"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/markdown"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

const maxFile = 4 << 20 // bytes; a larger file is refused

//go:embed config.yaml
var commentedConfig string

// earlierConfigDigest is that of the file that earlier releases wrote.
const earlierConfigDigest = "a1194e42b7b0c4ea99fd6c1550409768d25acf25c210995bba1475dc903eabf9"

func isUneditedConfig(content string) bool {
	return content == commentedConfig || text.Digest(content) == earlierConfigDigest
}

// What can happen to a file.
const (
	created   = "created"
	updated   = "updated"
	removed   = "removed"
	unchanged = "unchanged"
)

// A Change is what happened to a file.
type Change struct {
	Path, What string
	content    string
}

// Init sets up the project at root. It writes the instructions to files, by default those that the agents read.
// It writes nothing unless every file can be edited.
func Init(root string, files []string) ([]Change, error) {
	changes, err := plan(root, files, targets, func(content string, exists bool) (string, string, error) {
		if !exists {
			return Block(), created, nil
		}
		content, err := withBlock(content)
		return content, updated, err
	})
	if err != nil {
		return nil, err
	}
	settings := Change{config.ProjectFile(root), unchanged, commentedConfig}
	if !fsutil.Exists(settings.Path) {
		settings.What = created
	}
	return apply(append([]Change{settings}, changes...))
}

// Remove undoes Init. A configuration that has been edited stays.
func Remove(root string, files []string) ([]Change, error) {
	changes, err := plan(root, files, instructionFiles, func(content string, _ bool) (string, string, error) {
		rest, err := withoutBlock(content)
		if rest == "" && strings.HasPrefix(content, beginMarker) {
			return "", removed, err
		}
		return rest, updated, err
	})
	if err != nil {
		return nil, err
	}
	path := config.ProjectFile(root)
	if content, _ := textfile.Read(path, maxFile); isUneditedConfig(content) && len(files) == 0 {
		changes = append(changes, Change{Path: path, What: removed})
		defer os.Remove(filepath.Dir(path)) // This fails, as it should, if anything else is there.
	}
	return apply(changes)
}

// An edit returns a file's new content, and whether the file is created, updated or removed.
type edit func(content string, exists bool) (edited, what string, err error)

func plan(root string, named []string, choose func(root string) []string, change edit) ([]Change, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	files := named
	if len(named) == 0 {
		files = choose(root)
	}
	var changes []Change
	for _, file := range files {
		c, err := planFile(file, change)
		rel, _ := filepath.Rel(root, c.Path)
		linksOutside := len(named) == 0 && !filepath.IsLocal(rel)
		if err == nil && c.What != unchanged && linksOutside {
			err = fmt.Errorf("it links to %s, outside the project; to change that file, name it with --file", c.Path)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot edit %s, so nothing was changed: %w", file, err)
		}
		if !slices.Contains(changes, c) {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

func planFile(file string, change edit) (c Change, err error) {
	c.Path, err = filepath.Abs(file)
	if err != nil {
		return c, err
	}
	c.Path, err = fsutil.ResolveLinks(c.Path)
	if err != nil {
		return c, err
	}
	data, err := textfile.ReadBytes(c.Path, maxFile)
	exists := !errors.Is(err, fs.ErrNotExist)
	if err != nil && exists {
		return c, err
	}
	c.content, c.What, err = change(string(data), exists)
	switch {
	case err != nil:
	case c.content == string(data):
		c.What = unchanged
	case exists:
		err = unix.Access(c.Path, unix.W_OK) // A rename would replace a read-only file.
	}
	return c, err
}

// apply returns the changes that it made.
func apply(changes []Change) ([]Change, error) {
	for i, c := range changes {
		var err error
		switch c.What {
		case removed:
			err = os.Remove(c.Path)
		case created, updated:
			err = fsutil.WriteAtomic(c.Path, c.content)
		}
		if err != nil {
			return changes[:i], fmt.Errorf("cannot write %s: %w", c.Path, err)
		}
	}
	return changes, nil
}

// instructionFiles returns every file that may contain the block.
func instructionFiles(root string) []string {
	return existingFiles(root, "AGENTS.md", "AGENTS.override.md", "CLAUDE.md", ".claude/CLAUDE.md")
}

// targets chooses the files that get the block. Codex reads AGENTS.override.md, or else AGENTS.md. Claude Code
// reads AGENTS.md only if there is no CLAUDE.md of any kind, or if one imports it.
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

func existingFiles(root string, names ...string) (paths []string) {
	for _, name := range names {
		if path := filepath.Join(root, name); fsutil.Exists(path) {
			paths = append(paths, path)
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

const (
	beginMarker = "<!-- reanchor:begin -->"
	endMarker   = "<!-- reanchor:end -->"
)

// Block returns the instructions with their markers.
func Block() string { return beginMarker + "\n" + protocol.Instructions() + endMarker + "\n" }

// withBlock appends the block to content, or updates it in place. A file without a final newline is left
// without one, so that withoutBlock can restore it exactly.
func withBlock(content string) (string, error) {
	before, old, after, err := cutBlock(content)
	eol := lineEnd(old + content)
	block := strings.ReplaceAll(strings.TrimSuffix(Block(), "\n"), "\n", eol)
	switch {
	case err != nil:
		return "", err
	case old != "":
		return before + block + after, nil
	case content == "" || strings.HasSuffix(content, "\n"):
		return content + eol + block + eol, nil
	}
	return content + eol + eol + block, nil
}

func withoutBlock(content string) (string, error) {
	before, old, after, err := cutBlock(content)
	if err != nil || old == "" {
		return content, err
	}
	eol := lineEnd(old)
	if after == "" {
		return strings.TrimSuffix(strings.TrimSuffix(before, eol), eol), nil
	}
	_, after, _ = strings.Cut(after, "\n")
	// Remove the blank line too, unless it separates the user's paragraphs.
	separates := after != "" && !strings.HasPrefix(after, eol)
	if rest := strings.TrimSuffix(before, eol); rest == "" || strings.HasSuffix(rest, "\n") && !separates {
		before = rest
	}
	return before + after, nil
}

// lineEnd returns the line end of the first line, even if later lines end differently.
func lineEnd(content string) string {
	return textfile.LineEnd(content[:strings.IndexByte(content, '\n')+1])
}

type marker struct {
	text         string
	line, offset int
}

// cutBlock returns an empty block if content has none.
func cutBlock(content string) (before, block, after string, err error) {
	if err := textfile.CheckEditable(content); err != nil {
		return "", "", "", err
	}
	switch found := markers(content); {
	case len(found) == 0:
		return content, "", "", nil
	case len(found) == 2 && found[0].text == beginMarker && found[1].text == endMarker:
		start, end := found[0].offset, found[1].offset+len(endMarker)
		return content[:start], content[start:end], content[end:], nil
	default:
		return "", "", "", fmt.Errorf("the markers from line %d on are damaged; leave one %s and then one %s, or neither",
			found[0].line, beginMarker, endMarker)
	}
}

// markers finds the markers that are alone on a line and outside any closed code fence.
func markers(content string) (found []marker) {
	var scanner markdown.Scanner
	beforeFence, number, offset := 0, 0, 0
	for line := range strings.Lines(content) {
		number++
		trimmed := strings.TrimSpace(textfile.TrimBOM(line))
		switch scanner.Scan(trimmed) {
		case markdown.FenceStart:
			beforeFence = len(found)
		case markdown.FenceEnd:
			found = found[:beforeFence]
		}
		if trimmed == beginMarker || trimmed == endMarker {
			found = append(found, marker{trimmed, number, offset + strings.Index(line, trimmed)})
		}
		offset += len(line)
	}
	return found
}
