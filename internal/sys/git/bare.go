package git

import (
	"errors"
	"path/filepath"
	"strings"
)

// bareError is ErrNone for a directory whose .git leads to a bare repository, as at the top of a .bare and its worktrees.
type bareError struct{ commonDir string }

func (bareError) Error() string { return "not in a worktree: the git repository here is bare" }

func (bareError) Is(target error) bool { return target == ErrNone }

// CommonDirOf returns the git directory that all worktrees of the repository at dir share, or "". Unlike Find, it also
// answers at the top of a bare repository.
func CommonDirOf(dir string) string {
	r, err := Find(dir)
	if bare, isBare := errors.AsType[bareError](err); isBare {
		return bare.commonDir
	}
	return r.CommonDir
}

func isBare(gitDir string) bool {
	shared, _ := readRegular(filepath.Join(gitDir, "config"), maxMetadata) // Git takes a missing file for an empty one.
	// Every hook comes here, so the line that `git init` writes is recognized without parsing.
	if content := string(shared); strings.Contains(content, "\n\tbare = false\n") && strings.Count(content, "bare") == 1 {
		return false
	}
	settings := Config{}
	settings.read(filepath.Join(gitDir, "config"), 0)
	if settings.isOn("extensions.worktreeConfig") {
		settings.read(filepath.Join(gitDir, "config.worktree"), 0)
	}
	return settings.isOn("core.bare")
}
