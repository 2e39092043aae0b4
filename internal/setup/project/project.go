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
	"reanchor/internal/text/textfile"
)

// maxFile is the size past which a file of instructions is refused.
const maxFile = 4 << 20

//go:embed config.yaml
var commentedConfig string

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

// Init sets up the project at root. The instructions go into files, or without any into those that
// the agents read. Nothing is written unless every file can take them.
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
	if _, err := os.Lstat(settings.Path); err != nil {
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
	if content, _ := textfile.Read(path, maxFile); content == commentedConfig && len(files) == 0 {
		changes = append(changes, Change{Path: path, What: removed})
		defer os.Remove(filepath.Dir(path)) // This fails, as it should, if anything else is there.
	}
	return apply(changes)
}

// An edit gives a file's new content, and what that does to the file.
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
		if inside, _ := filepath.Rel(root, c.Path); err == nil && c.What != unchanged && len(named) == 0 && !filepath.IsLocal(inside) {
			err = fmt.Errorf("it links to %s, outside the project; name it with --file if that is to change", c.Path)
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

// apply gives the changes that it made.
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
