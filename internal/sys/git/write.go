package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Unstage gives paths the index entries that HEAD has.
func (r Repo) Unstage(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	g, err := r.worktreeRunner(ctx)
	if err != nil {
		return err
	}
	g.stdin = strings.Join(paths, "\x00")
	_, err = g.output(ctx, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// CloneWithoutFiles makes a repository in dir that reads r's objects, and has its refs and HEAD. Unlike `git clone`, it
// gets no remote through which r could be changed.
func (r Repo) CloneWithoutFiles(ctx context.Context, dir string) error {
	refs, err := r.runner().output(ctx, "for-each-ref", "--format=%(objectname) %(refname)")
	head, headErr := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	write := func(name, content string) error {
		return os.WriteFile(filepath.Join(dir, ".git", name), []byte(content), 0o600)
	}
	err = errors.Join(err, headErr,
		os.MkdirAll(filepath.Join(dir, ".git", "refs"), 0o700), os.MkdirAll(filepath.Join(dir, ".git", "objects", "info"), 0o700),
		write("objects/info/alternates", filepath.Join(r.CommonDir, "objects")+"\n"), write("packed-refs", refs), write("HEAD", string(head)))
	if err != nil {
		return err
	}
	return Repo{Root: dir}.Unstage(ctx, []string{"."})
}
