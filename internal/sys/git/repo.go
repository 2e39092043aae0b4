package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/textfile"
)

// ErrNone means that the directory is in no git worktree.
var ErrNone = errors.New("not in a git repository")

// maxMetadata bounds a file that is read from git's directory; packed-refs is the largest.
const maxMetadata = 16 << 20

// A Repo is one worktree. Its paths are absolute and free of symbolic links.
type Repo struct {
	Root      string
	GitDir    string
	CommonDir string // differs from GitDir in a linked worktree
	// CacheDir is where the digests of its files may be remembered. Find leaves it empty.
	CacheDir string
}

// Find returns the innermost worktree that contains dir. It ignores GIT_DIR, which may belong to another.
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
		r, err := open(root)
		if _, isBare := errors.AsType[bareError](err); isBare || !errors.Is(err, ErrNone) {
			return r, err
		}
		parent := filepath.Dir(root)
		if parent == root || slices.Contains(ceilings, parent) {
			return Repo{}, ErrNone
		}
		root = parent
	}
}

func open(root string) (Repo, error) {
	r := Repo{Root: root, GitDir: filepath.Join(root, ".git")}
	info, err := os.Stat(r.GitDir)
	switch {
	case err != nil:
		return Repo{}, ErrNone
	case info.IsDir():
		if !fsutil.Exists(filepath.Join(r.GitDir, "HEAD")) {
			return Repo{}, ErrNone // sandboxes leave empty .git directories behind
		}
		r.GitDir, err = filepath.EvalSymlinks(r.GitDir)
	case info.Size() == 0:
		return Repo{}, ErrNone
	default:
		r.GitDir, err = followPathFile(r.GitDir, "gitdir: ")
	}
	r.CommonDir = r.GitDir
	if pointer := filepath.Join(r.GitDir, "commondir"); err == nil && fsutil.Exists(pointer) {
		r.CommonDir, err = followPathFile(pointer, "")
	}
	if err != nil {
		return Repo{}, fmt.Errorf("cannot open the repository at %s (if it was moved, run `git worktree repair`): %w", root, err)
	}
	if r.CommonDir == r.GitDir && isBare(r.GitDir) {
		return Repo{}, bareError{r.CommonDir}
	}
	return r, nil
}

func followPathFile(pointer, prefix string) (string, error) {
	data, err := readRegular(pointer, maxMetadata)
	if err != nil {
		return "", err
	}
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok {
		return "", fmt.Errorf("%s does not start with %q", pointer, prefix)
	}
	return filepath.EvalSymlinks(pathFrom(filepath.Dir(pointer), target))
}

// readRegular reads the start of a regular file. The flags cover a swap for a link or FIFO after the check.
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
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, int64(limit)))
}

// openNested opens the repository at rel, unless a symbolic link leads there.
func (r Repo) openNested(rel string) (Repo, error) {
	nested, err := At(filepath.Join(r.Root, rel))
	nested.CacheDir = r.CacheDir
	return nested, err
}

// Head is what the worktree has checked out.
type Head struct {
	Branch string `json:"branch"` // empty when detached
	Commit string `json:"commit"` // empty before the first commit
}

// Head reads git's files, and starts git only for an unborn branch, a reftable or SHA-256.
func (r Repo) Head(ctx context.Context) (Head, error) {
	return async(ctx, "reading HEAD", func() (Head, error) {
		if head, ok := r.headFromFiles(); ok {
			return head, nil
		}
		return r.headFromGit(ctx)
	})()
}

func (r Repo) headFromFiles() (Head, bool) {
	data, err := readRegular(filepath.Join(r.GitDir, "HEAD"), maxMetadata)
	if err != nil {
		return Head{}, false
	}
	head := Head{Commit: strings.TrimSpace(string(data))}
	if branch, ok := BranchInHead(head.Commit); ok {
		if !isPlainRef("refs/heads/" + branch) {
			return Head{}, false
		}
		head = Head{Branch: branch, Commit: r.readRef("refs/heads/" + branch)}
	}
	return head, isSHA1(head.Commit)
}

// isPlainRef reports whether a ref's name can be used as a path under refs/, and has no revision syntax.
func isPlainRef(name string) bool {
	isSpecial := func(r rune) bool { return r <= ' ' || strings.ContainsRune(`~^:?*[\{`, r) }
	return strings.HasPrefix(name, "refs/") && filepath.Clean(name) == name && !strings.Contains(name, "..") && !strings.ContainsFunc(name, isSpecial)
}

func isSHA1(s string) bool { return len(s) == 40 && strings.Trim(s, "0123456789abcdef") == "" }

// BranchInHead parses the text of a HEAD file. It fails if HEAD is detached or kept in a reftable.
func BranchInHead(text string) (branch string, ok bool) {
	branch, ok = strings.CutPrefix(strings.TrimSpace(text), "ref: refs/heads/")
	return branch, ok && branch != ".invalid"
}

func (r Repo) readRef(name string) string {
	loose, err := readRegular(filepath.Join(r.CommonDir, name), maxMetadata)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(loose))
	}
	packed, _ := readRegular(filepath.Join(r.CommonDir, "packed-refs"), maxMetadata)
	before, _, found := strings.Cut(string(packed), " "+name+"\n")
	if !found {
		return ""
	}
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func (r Repo) headFromGit(ctx context.Context) (Head, error) {
	g := r.runner()
	branch, err := g.output(ctx, "symbolic-ref", "-q", "HEAD")
	if err != nil && !foundNothing(err) {
		return Head{}, err
	}
	commit, err := g.output(ctx, "rev-parse", "-q", "--verify", "HEAD")
	if err != nil && !foundNothing(err) {
		return Head{}, err
	}
	return Head{strings.TrimPrefix(strings.TrimSpace(branch), "refs/heads/"), strings.TrimSpace(commit)}, nil
}

// Operation returns the git command that is in progress, such as "merge", or "".
func (r Repo) Operation() string {
	for _, sign := range []struct{ file, operation string }{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if fsutil.Exists(filepath.Join(r.GitDir, sign.file)) {
			return sign.operation
		}
	}
	// Between two commits of a sequence, only the to-do list shows the operation.
	todo, _ := readRegular(filepath.Join(r.GitDir, "sequencer/todo"), len("revert"))
	switch {
	case len(todo) == 0:
		return ""
	case string(todo) == "revert":
		return "revert"
	}
	return "cherry-pick"
}

// Content reads a file of the worktree. It returns "" for one that is missing, binary, larger than MaxContentSize
// or not regular.
func (r Repo) Content(path string) (string, error) {
	name := filepath.Join(r.Root, path)
	info, err := os.Lstat(name)
	unsuitable := err == nil && (!info.Mode().IsRegular() || info.Size() > MaxContentSize || info.Size() == 0)
	if unsuitable || errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	data, err := readRegular(name, MaxContentSize)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", path, err)
	}
	if isBinary(data) {
		return "", nil
	}
	return textfile.TrimBOM(string(data)), nil
}
