package fsutil

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"reanchor/internal/text"
)

const (
	// maxFile is the size past which a file is refused.
	maxFile = 4 << 20
	// maxLinks is how many symbolic links are followed.
	maxLinks = 16
)

// A Change is a file's content before and after. A missing file is empty.
type Change struct{ Path, Old, New string }

// PlanChange works out what edit does to the file at path, and writes nothing. It refuses a change to a
// file that a symbolic link puts outside the directory within; "/" allows any.
func PlanChange(within, path string, edit func(old string) (string, error)) (c Change, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot edit %s, so nothing was changed: %w", path, err)
		}
	}()
	within, err = ResolveLinks(within)
	if err != nil {
		return c, err
	}
	c.Path, err = ResolveLinks(path)
	if err != nil {
		return c, err
	}
	c.Old, err = readOrEmpty(c.Path)
	if err != nil {
		return c, err
	}
	c.New, err = edit(c.Old)
	if err != nil || c.New == c.Old {
		return c, err
	}
	if inside, _ := filepath.Rel(within, c.Path); !filepath.IsLocal(inside) {
		return c, fmt.Errorf("it links to %s, outside %s; edit that file yourself", c.Path, within)
	}
	// A rename would replace a read-only file.
	if err := unix.Access(c.Path, unix.W_OK); !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	return c, nil
}

// ApplyChanges makes the changes, unless a file has changed since they were planned.
func ApplyChanges(changes []Change) error {
	for _, c := range changes {
		resolved, _ := ResolveLinks(c.Path)
		if now, err := readOrEmpty(c.Path); err != nil || now != c.Old || resolved != c.Path {
			return fmt.Errorf("%s changed meanwhile, so nothing was written; try again", c.Path)
		}
	}
	for _, c := range changes {
		if err := WriteAtomic(c.Path, c.New); err != nil {
			return fmt.Errorf("cannot write %s: %w", c.Path, err)
		}
	}
	return nil
}

// WriteAtomic replaces a file atomically and keeps its mode, or makes it and the directories above it.
func WriteAtomic(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o775); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(content), 0o664, renameio.WithExistingPermissions())
}

// ResolveLinks follows the symbolic links in an absolute path, even to what does not exist yet.
func ResolveLinks(path string) (string, error) {
	links := 0
	return resolve(path, &links)
}

func resolve(path string, links *int) (string, error) {
	if filepath.Dir(path) == path {
		return path, nil
	}
	dir, err := resolve(filepath.Dir(path), links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil
	}
	*links++
	if *links > maxLinks {
		return "", fmt.Errorf("%s is a loop of symbolic links", path)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return resolve(filepath.Clean(target), links)
}

func readOrEmpty(path string) (string, error) {
	data, err := text.ReadBytes(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}
