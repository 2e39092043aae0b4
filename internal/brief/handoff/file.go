package handoff

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reanchor/internal/sys/git"
	"reanchor/internal/text/textfile"
)

// Path is where a worktree has its handoff.
const Path = git.HandoffPath

// maxFile is the size past which a handoff is neither read nor replaced.
const maxFile = 64 << 10

func readFile(path string) (string, error) {
	content, err := textfile.Read(path, maxFile)
	if err == nil && strings.ContainsRune(content, 0) {
		return "", fmt.Errorf("%s is not text; save it as UTF-8", path)
	}
	return content, err
}

// load reads a worktree's handoff, which is empty if there is none. A repository from elsewhere may
// have a link in its place, to a file that is not to be shown or overwritten.
func load(root string) (string, error) {
	tree, err := os.OpenRoot(root)
	if err != nil {
		return "", err
	}
	defer tree.Close()
	switch info, err := tree.Lstat(Path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("%w; .context has to be a directory inside the worktree", err)
	case info.Mode()&fs.ModeSymlink != 0:
		return "", fmt.Errorf("%s is a symbolic link, which is not followed", Path)
	}
	return readFile(filepath.Join(root, Path))
}

// save swaps the file in whole. os.Root keeps every step inside the worktree.
func save(root, content string) error {
	tree, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer tree.Close()
	if err := tree.MkdirAll(filepath.Dir(Path), 0o775); err != nil {
		return err
	}
	draft := Path + "." + rand.Text()
	file, err := tree.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o664)
	if err != nil {
		return err
	}
	defer func() { _ = tree.Remove(draft) }()
	if info, missing := tree.Lstat(Path); missing == nil {
		_ = file.Chmod(info.Mode().Perm()) // Not every file system has modes.
	}
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return tree.Rename(draft, Path)
}
