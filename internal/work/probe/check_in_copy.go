package probe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/subprocess"
	"reanchor/internal/text"
)

const (
	// maxCopyBytes bounds the copy of a worktree in which a check is run as it was.
	maxCopyBytes   = 2 << 30
	dependencyDirs = "node_modules .venv venv vendor .bundle .yarn"
)

// failsAsItWas runs a check in a copy of the worktree, with some files as they were at the start of the run. The
// result is known only if the check passes in such a copy with the files as they are now.
func (r Run) failsAsItWas(ctx context.Context, repo git.Repo, below, command string, paths []string) (fails, isKnown bool) {
	passes := func(reverted []string) (bool, error) {
		temp, err := os.MkdirTemp("", "reanchor-check-")
		if err != nil {
			return false, err
		}
		defer os.RemoveAll(temp)
		root := filepath.Join(temp, filepath.Base(repo.Root))
		if err := errors.Join(repo.CloneWithoutFiles(ctx, root), copyWorktree(ctx, repo, root), r.revert(ctx, repo, root, reverted)); err != nil {
			return false, err
		}
		task := subprocess.Task{Command: inCopy(command, repo.Root, root), Dir: filepath.Join(root, below), Limit: time.Duration(r.Config.VerifyTimeout)}
		return task.Run(ctx).Exit == 0, nil
	}
	if passed, err := passes(paths); passed || err != nil {
		return false, passed
	}
	passed, _ := passes(nil)
	return passed, passed
}

// inCopy makes the absolute paths of a command lead into the copy.
func inCopy(command, root, copyRoot string) string {
	return regexp.MustCompile(regexp.QuoteMeta(root)+`([/\s"';&|)]|$)`).ReplaceAllString(command, copyRoot+"$1")
}

// copyWorktree leaves out the ignored directories, apart from installed dependencies. It does not link to those,
// because a check may install into them.
func copyWorktree(ctx context.Context, repo git.Repo, to string) error {
	dirty, err := repo.Dirty(ctx)
	if err != nil {
		return err
	}
	room := int64(maxCopyBytes)
	return filepath.WalkDir(repo.Root, func(from string, entry fs.DirEntry, err error) error {
		name, _ := fsutil.Below(repo.Root, from)
		target := filepath.Join(to, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || slices.Contains(dirty.Ignored, name+"/") && !text.InList(entry.Name(), dependencyDirs, ' ')):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case entry.Type() == fs.ModeSymlink:
			link, err := os.Readlink(from)
			return cmp.Or(err, os.Symlink(link, target))
		case !entry.Type().IsRegular() || entry.Name() == ".git":
			return nil
		}
		stat := fsutil.Lstat(from)
		room -= stat.Size
		if room < 0 {
			return errors.New("the worktree is too large to copy")
		}
		content, err := os.ReadFile(from)
		return cmp.Or(err, ctx.Err(), os.WriteFile(target, content, stat.Mode.Perm()))
	})
}

// revert puts files of the copy back to what they were at the start of the run.
func (r Run) revert(ctx context.Context, repo git.Repo, copyDir string, paths []string) error {
	root, err := os.OpenRoot(copyDir) // It follows no link out of the copy.
	if err != nil {
		return err
	}
	defer root.Close()
	atStart := r.Checkpoints().AtStart(repo.Root)
	committed, err := repo.FilesAt(ctx, r.State.Repository(repo.Root).Head)
	for _, name := range paths {
		content, exists, known := atStart(name)
		if blob, isCommitted := committed[name]; !known && isCommitted {
			var out bytes.Buffer
			err = errors.Join(err, repo.CheckOut(ctx, blob.ID, name, &out))
			content, exists = out.Bytes(), true
		}
		err = errors.Join(err, root.RemoveAll(name))
		if exists {
			err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, content, 0o700))
		}
	}
	return err
}
