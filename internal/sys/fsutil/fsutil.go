package fsutil

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Exists reports whether there is a file at path. A symbolic link counts even if it is broken.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsPrivateDir reports whether path is a directory, and not a link to one, that only this user can use.
func IsPrivateDir(path string) bool {
	var stat syscall.Stat_t
	isDir := syscall.Lstat(path, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFDIR
	return isDir && int(stat.Uid) == os.Geteuid() && stat.Mode&0o077 == 0
}

// MakePrivateDir is IsPrivateDir, but first creates a directory that is missing.
func MakePrivateDir(path string) bool {
	_ = os.Mkdir(path, 0o700) // It may be there already.
	return IsPrivateDir(path)
}

func ConfigHome() (string, error) { return xdgDir("XDG_CONFIG_HOME", ".config") }
func StateHome() (string, error)  { return xdgDir("XDG_STATE_HOME", ".local/state") }
func DataHome() (string, error)   { return xdgDir("XDG_DATA_HOME", ".local/share") }

// ExpandHome replaces a leading ~ or $HOME, which a shell leaves in quotes and after "--flag=", and which a service file
// never expands. With an error it returns path.
func ExpandHome(path string) (string, error) {
	first, _, _ := strings.Cut(path, "/")
	if first != "~" && first != "$HOME" && first != "${HOME}" {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, fmt.Errorf("cannot expand %s: %w", path, err)
	}
	return home + path[len(first):], nil
}

// xdgDir returns the variable's value if it is an absolute path, and otherwise a directory in the user's home.
func xdgDir(variable, inHome string) (string, error) {
	if dir, _ := ExpandHome(os.Getenv(variable)); filepath.IsAbs(dir) { // A missing home is reported below.
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(home, inHome), nil
}

// Lock takes the lock on path, waiting no longer than wait.
func Lock(path string, wait time.Duration) (unlock func(), err error) {
	lock := flock.New(path)
	return takeLock(lock, lock.TryLock, lock.TryLockContext, wait)
}

// LockShared is like Lock, but several processes can hold it together.
func LockShared(path string, wait time.Duration) (unlock func(), err error) {
	lock := flock.New(path)
	return takeLock(lock, lock.TryRLock, lock.TryRLockContext, wait)
}

func takeLock(lock *flock.Flock, try func() (bool, error), retry func(context.Context, time.Duration) (bool, error), wait time.Duration) (func(), error) {
	held, err := try()
	if !held && err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), wait)
		defer cancel()
		_, err = retry(ctx, time.Millisecond)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another process has held the lock on %s for %s", lock.Path(), wait)
	}
	return func() { _ = lock.Close() }, err
}

// Locked reports whether any process holds the lock on path.
func Locked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
