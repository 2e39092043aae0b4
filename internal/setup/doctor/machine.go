package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
)

const (
	stateCheck check = "state"
	// Below minSpace one run may fill the disk; below lowSpace a few nights may.
	minSpace, lowSpace = 16 << 20, 256 << 20

	stateDirAdvice = "set REANCHOR_STATE_DIR to a directory of your own on a local disk"
)

// stateDirInfo is what was seen of the state directory. Of one that is still to be made, it is what
// was seen of the nearest directory above.
type stateDirInfo struct {
	path               string
	exists, otherOwner bool
	mode               fs.FileMode
	writeErr, lockErr  error
	free               uint64
}

func checkStateDir() Finding {
	store, err := store.DefaultStateDir()
	if err != nil {
		return stateCheck.finding(Failed, "%v", err).withFix("Set HOME, or %s.", stateDirAdvice)
	}
	return probeState(store.Dir).judge()
}

func (d stateDirInfo) judge() Finding {
	switch {
	case d.writeErr != nil:
		return stateCheck.finding(Failed, "%s cannot be written: %v", d.path, d.writeErr).withFix("Make it a writable directory, or %s.", stateDirAdvice)
	case d.lockErr != nil:
		return stateCheck.finding(Failed, "files in %s cannot be locked: %v", d.path, d.lockErr).withFix("Mount it with locks, or %s.", stateDirAdvice)
	case d.exists && d.otherOwner:
		return stateCheck.finding(Failed, "%s belongs to another user", d.path).withFix("Take it over with chown, or %s.", stateDirAdvice)
	case d.exists && d.mode&0o022 != 0:
		return stateCheck.finding(Failed, "others can write in %s (mode %o)", d.path, d.mode).withFix("Run `chmod 700` on it.")
	case d.free < lowSpace:
		status := Warning
		if d.free < minSpace {
			status = Failed
		}
		return stateCheck.finding(status, "%s has only %d MB free", d.path, d.free>>20).withFix("Run `reanchor prune`, or free some space on that disk.")
	case d.exists && d.mode&0o077 != 0:
		return stateCheck.finding(Warning, "others can look into %s (mode %o)", d.path, d.mode).withFix("Run `chmod 700` on it.")
	case !d.exists:
		return stateCheck.finding(OK, "%s can be made; locks work; %.1f GB free", d.path, float64(d.free)/(1<<30))
	}
	return stateCheck.finding(OK, "%s is writable and owner-only; locks work; %.1f GB free", d.path, float64(d.free)/(1<<30))
}

// probeState leaves nothing behind, not even the directory.
func probeState(path string) stateDirInfo {
	nearest := path
	for missing(nearest) {
		nearest = filepath.Dir(nearest)
	}
	d := stateDirInfo{path: path, exists: nearest == path}
	info, err := os.Stat(nearest)
	if err == nil {
		d.mode, d.otherOwner = info.Mode().Perm(), int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()
		err = d.tryWriteAndLock(nearest)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err // the probe's own name would only puzzle
	}
	d.writeErr = err
	return d
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// tryWriteAndLock does in dir what a run does.
func (d *stateDirInfo) tryWriteAndLock(dir string) error {
	file, err := os.CreateTemp(dir, ".reanchor-doctor-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if _, err := file.WriteString("\n"); err != nil {
		return err
	}
	d.lockErr = tryLock(file.Name())
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		return err
	}
	d.free = disk.Bavail * uint64(disk.Bsize)
	return file.Sync()
}

func tryLock(path string) error {
	unlock, err := fsutil.Lock(path, 0)
	if err != nil {
		return err
	}
	defer unlock()
	if unlockAgain, err := fsutil.Lock(path, 0); err == nil {
		unlockAgain()
		return errors.New("a lock that was held could be taken again")
	}
	return nil
}
