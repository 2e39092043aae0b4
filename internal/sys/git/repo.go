package git

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ErrNone means that the directory is in no git worktree.
var ErrNone = errors.New("not in a git repository")

// maxMetadata bounds a file that is read from git's directory; packed-refs is the largest.
const maxMetadata = 16 << 20

// A Repo is one worktree. Its paths are absolute and free of symbolic links.
type Repo struct {
	Root      string `json:"root"`
	GitDir    string `json:"git_dir"`
	CommonDir string `json:"common_dir"` // differs from GitDir in a linked worktree
}

// Find returns the innermost worktree that holds dir. It goes by the disk alone,
// since an inherited GIT_DIR may describe another repository.
func Find(dir string) (Repo, error) {
	start, err := filepath.Abs(dir)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if err != nil {
		return Repo{}, fmt.Errorf("cannot look for a repository: %w", err)
	}
	ceilings := filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES"))
	for root := start; ; {
		if r, err := open(root); !errors.Is(err, ErrNone) {
			return r, err
		}
		parent := filepath.Dir(root)
		if parent == root || slices.Contains(ceilings, parent) {
			return Repo{}, ErrNone
		}
		root = parent
	}
}

// open returns the worktree whose top is root.
func open(root string) (Repo, error) {
	r := Repo{Root: root, GitDir: filepath.Join(root, ".git")}
	info, err := os.Stat(r.GitDir)
	switch {
	case err != nil:
		return Repo{}, ErrNone
	case info.IsDir():
		if !exists(filepath.Join(r.GitDir, "HEAD")) {
			return Repo{}, ErrNone // sandboxes leave empty .git directories behind
		}
		r.GitDir, err = filepath.EvalSymlinks(r.GitDir)
	case info.Size() == 0:
		return Repo{}, ErrNone
	default:
		r.GitDir, err = followPathFile(r.GitDir, "gitdir: ")
	}
	r.CommonDir = r.GitDir
	if pointer := filepath.Join(r.GitDir, "commondir"); err == nil && exists(pointer) {
		r.CommonDir, err = followPathFile(pointer, "")
	}
	if err != nil {
		return Repo{}, fmt.Errorf("cannot open the repository at %s (if it was moved, run `git worktree repair`): %w", root, err)
	}
	return r, nil
}

// followPathFile resolves a file that holds the path of a directory.
func followPathFile(pointer, prefix string) (string, error) {
	data, err := readRegular(pointer, maxMetadata)
	if err != nil {
		return "", err
	}
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok {
		return "", fmt.Errorf("%s does not start with %q", pointer, prefix)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(pointer), target)
	}
	return filepath.EvalSymlinks(target)
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// readRegular reads the start of a regular file. The flags cover its being
// swapped for a link or a FIFO after the check.
func readRegular(name string, limit int) ([]byte, error) {
	if info, err := os.Lstat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, int64(limit)))
}
