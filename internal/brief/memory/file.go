package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"reanchor/internal/text/textfile"
)

const (
	maxFile  = 256 << 10
	lockWait = 10 * time.Second
	// attributes makes git keep both sides when two branches add facts.
	attributes = "memory.md merge=union\n"
)

// file is the shared memory or the personal one.
type file struct {
	path     string
	personal bool
}

// rejectSymlinks refuses links to the shared file, because a repository's links could lead anywhere.
func (f file) rejectSymlinks() error {
	for _, path := range []string{filepath.Dir(f.path), f.path} {
		if info, err := os.Lstat(path); !f.personal && err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a symbolic link, which memory does not follow; replace it with the real file or directory", path)
		}
	}
	return nil
}

// read treats a missing file as empty.
func (f file) read() (content string, entries []entry, err error) {
	if err := f.rejectSymlinks(); err != nil {
		return "", nil, err
	}
	content, err = textfile.Read(f.path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, nil
	} else if err != nil {
		return "", nil, err
	}
	entries, err = parse(content)
	if err != nil {
		return "", nil, fmt.Errorf("cannot use %s: %w", f.path, err)
	}
	for i := range entries {
		entries[i].Personal = f.personal
	}
	return content, entries, nil
}

// update changes the file under a lock. It locks the directory, because the file is replaced, and so that no
// lock file is left behind.
func (f file) update(ctx context.Context, change func(content string, entries []entry) (string, error)) error {
	if err := f.rejectSymlinks(); err != nil {
		return err
	}
	lock := flock.New(filepath.Dir(f.path), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	before, entries, err := f.read()
	if err != nil {
		return err
	}
	after, err := change(before, entries)
	if err != nil || after == before {
		return err
	}
	return f.write(after)
}

// write keeps the file's line ends, its BOM and its permissions.
func (f file) write(content string) error {
	old, _ := textfile.ReadBytes(f.path, maxFile) // there may be none
	content = textfile.FormatLike(string(old), content)
	if len(content) > maxFile {
		return fmt.Errorf("%s would exceed the limit of %d KB; remove some facts with `reanchor memory forget`", f.path, maxFile>>10)
	}
	target := f.path
	if resolved, err := filepath.EvalSymlinks(target); f.personal && err == nil {
		target = resolved
	}
	mode := fs.FileMode(0o644)
	if f.personal {
		mode = 0o600
	}
	if err := renameio.WriteFile(target, []byte(content), mode, renameio.WithTempDir(filepath.Dir(target))); err != nil {
		return f.writeError(err)
	}
	if old == nil && !f.personal {
		return createIfMissing(filepath.Join(filepath.Dir(f.path), ".gitattributes"), attributes)
	}
	return nil
}

func (f file) makeDir() error {
	mode := fs.FileMode(0o755)
	if f.personal {
		mode = 0o700
	}
	if err := f.rejectSymlinks(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.path), mode); err != nil {
		return f.writeError(err)
	}
	return nil
}

func (f file) writeError(err error) error {
	if f.personal {
		return fmt.Errorf("cannot write the personal memory: %w; inside an agent's sandbox only the shared one can be changed, "+
			"so leave out --user or run this in your own terminal", err)
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}

func createIfMissing(path, content string) error {
	created, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = created.WriteString(content)
	return errors.Join(err, created.Close())
}
