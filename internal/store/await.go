package store

import (
	"os"

	"github.com/gofrs/flock"
)

func (l Launch) awaitRelease() error {
	lock := flock.New(l.hostLock(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	return lock.RLock()
}
