package fsutil

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// Lock takes the lock on path, waiting no longer than wait.
func Lock(path string, wait time.Duration) (unlock func(), err error) {
	lock := flock.New(path)
	held, err := lock.TryLock()
	if !held && err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), wait)
		defer cancel()
		_, err = lock.TryLockContext(ctx, time.Millisecond)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another process has held the lock on %s for %s", path, wait)
	}
	return func() { _ = lock.Close() }, err
}

// Locked says whether any process holds the lock on path.
func Locked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
