package checkpoint

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	maxSettingsSize  = 256 << 10
	maxSettingsFiles = 200
	// settingsDirs are looked into although they are ignored. No other ignored directory is read.
	settingsDirs = ".vscode .idea .claude .codex .gemini .cursor .context .bundle .secrets secrets config"
)

// settingsAmong returns the ignored files that are small local settings.
func settingsAmong(root string, ignored []string) (found []git.DirtyFile) {
	add := func(file string) {
		if len(found) == maxSettingsFiles || !isSettingsName(file) {
			return
		}
		if stat := fsutil.Lstat(filepath.Join(root, file)); stat.HasContent() && stat.Size <= maxSettingsSize {
			found = append(found, git.DirtyFile{Path: file, Stat: stat, Untracked: true})
		}
	}
	for _, entry := range ignored {
		dir, isDir := strings.CutSuffix(entry, "/")
		if !isDir {
			add(entry)
		} else if text.InList(path.Base(dir), settingsDirs, ' ') {
			files, _ := os.ReadDir(filepath.Join(root, dir)) // What cannot be listed cannot be saved.
			for _, file := range files {
				add(entry + file.Name())
			}
		}
	}
	return found
}

func isSettingsName(file string) bool {
	name := strings.ToLower(path.Base(file))
	extension := path.Ext(name)
	switch {
	case text.InList(extension, ".o .a .so .d .obj .class .map .db .sqlite", ' '), isByProduct(file):
		return false
	case strings.HasPrefix(name, ".") && strings.HasSuffix(name, "rc"), text.InList(extension, ".ini .conf .cfg .toml .properties", ' '):
		return true
	}
	return text.ContainsAny(name, "local", "override", "config", "settings", "launch.json", "mcp.json") || redact.Paths{}.Hidden(file)
}

// isByProduct reports whether a file is one that programs write and remove as they run.
func isByProduct(file string) bool {
	return text.HasAnySuffix(file, ".log", ".pid", ".tmp", ".pyc", ".swp", ".swo", ".tsbuildinfo", ".DS_Store", ".coverage", "-journal", "-wal", "-shm") ||
		text.ContainsAny("/"+file, "/node_modules/", "/__pycache__/", "/.venv/", "/.pytest_cache/", "/.mypy_cache/", "/.ruff_cache/", "/.cache/")
}
