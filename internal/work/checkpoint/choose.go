package checkpoint

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// dirtyWithUnlisted is Repo.Dirty, with the changes that git has been told not to list.
func dirtyWithUnlisted(ctx context.Context, repo git.Repo) (dirty git.Dirty, err error) {
	var hidden []git.DirtyFile
	var hiddenErr error
	panicErr := fsutil.InParallel(2, func(i int) {
		if i == 0 {
			dirty, err = repo.Dirty(ctx)
		} else {
			hidden, hiddenErr = repo.HiddenChanges(ctx)
		}
	})
	hidden = slices.DeleteFunc(hidden, func(f git.DirtyFile) bool {
		_, isListed := dirty.Find(f.Path)
		return isListed
	})
	if len(hidden) > 0 {
		dirty.Files = slices.SortedFunc(slices.Values(slices.Concat(dirty.Files, hidden)), git.CompareFiles)
	}
	return dirty, cmp.Or(err, hiddenErr, panicErr)
}

// filesOf returns the files to save, sorted, and says which of them git ignores.
func (t *taker) filesOf(ctx context.Context, repo git.Repo, before checkpointstore.Tree, dirty git.Dirty) (files []git.DirtyFile, ignored map[string]bool) {
	stateDir, hasStateDir := fsutil.Below(repo.Root, fsutil.Resolve(t.Run.Run.Store().Dir))
	onlyNamed := isHome(repo.Root) && repo.HidesUntracked(ctx)
	var savedBefore checkpointstore.Files
	if onlyNamed {
		savedBefore, _ = t.store.List(before.List) // A file stays covered once it has been named.
	}
	isLeftOut := func(f git.DirtyFile) bool {
		if f.Mode.IsDir() && (f.Untracked || f.Base == "") { // It is a repository of its own.
			return true
		}
		return f.Untracked && (hasStateDir && strings.HasPrefix(f.Path, stateDir+"/") || onlyNamed && !t.isNamed(repo.Root, f.Path, savedBefore))
	}
	files, ignored = dirty.Files, map[string]bool{}
	if slices.ContainsFunc(files, isLeftOut) {
		files = slices.DeleteFunc(slices.Clone(files), isLeftOut)
	}
	more := settingsAmong(repo.Root, dirty.Ignored)
	for _, path := range t.Also {
		if path, isHere := fsutil.Below(repo.Root, path); isHere && isIgnored(dirty, path) {
			more = append(more, git.DirtyFile{Path: path, Stat: fsutil.Lstat(filepath.Join(repo.Root, path)), Untracked: true})
		}
	}
	for _, f := range more {
		if _, isListed := dirty.Find(f.Path); !isListed && !ignored[f.Path] && f.HasContent() && !isLeftOut(f) {
			files, ignored[f.Path] = append(slices.Clip(files), f), true
		}
	}
	if len(ignored) > 0 {
		slices.SortFunc(files, git.CompareFiles)
	}
	return files, ignored
}

func isIgnored(dirty git.Dirty, path string) bool {
	return slices.ContainsFunc(dirty.Ignored, func(ignored string) bool {
		return ignored == path || strings.HasSuffix(ignored, "/") && strings.HasPrefix(path, ignored)
	})
}

// isHome reports whether a worktree holds the home directory, as a repository of dotfiles does.
func isHome(root string) bool {
	home, err := os.UserHomeDir()
	_, holdsHome := fsutil.Below(root, fsutil.Resolve(home))
	return err == nil && holdsHome
}

// isNamed reports whether a call has named a file for writing, or is about to.
func (t *taker) isNamed(root, path string, savedBefore checkpointstore.Files) bool {
	_, wasSaved := savedBefore.Find(path)
	path = root + "/" + path
	_, isOwn := t.State().Work.Files[path]
	return wasSaved || isOwn || slices.Contains(t.Writes, path) || slices.Contains(t.Also, path) ||
		len(covering(t.Discards, path, checkpointstore.Untracked)) > 0
}

const (
	maxSettingsSize  = 256 << 10
	maxSettingsFiles = 200
	// settingsDirs are looked into although they are ignored. No other ignored directory is read.
	settingsDirs = ".vscode .idea .claude .codex .gemini .cursor .context .bundle .secrets secrets config"
)

// settingsAmong returns the ignored files that are small local settings.
func settingsAmong(root string, ignored []string) (found []git.DirtyFile) {
	add := func(file string) {
		if len(found) == maxSettingsFiles || !IsSettingsName(file) {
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

// IsSettingsName reports whether an ignored file is of the kind that checkpoints save.
func IsSettingsName(file string) bool {
	name := strings.ToLower(path.Base(file))
	extension := path.Ext(name)
	switch {
	case text.InList(extension, ".h .o .a .so .d .obj .class .map .db .sqlite", ' '), isByProduct(file):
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
