package self

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/platform"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/text"
)

var keptPath atomic.Pointer[string]

// Path returns the executable of this build: the copy after Keep, and otherwise the original.
func Path() (string, error) {
	if path := keptPath.Load(); path != nil {
		if _, err := os.Stat(*path); err == nil {
			return *path, nil
		}
	}
	return os.Executable()
}

// Build identifies this build by its size and modification time, which the copy shares. It is cached, because the
// file may be replaced later.
var Build = sync.OnceValue(func() string {
	if platform.Portable {
		_, _ = openExecutable() // It must be open before it is deleted. Only copyTo needs it, and reports the error.
	}
	info, err := os.Stat(executablePath())
	if err != nil {
		return "unknown"
	}
	return buildID(info)
})

func buildID(info os.FileInfo) string {
	return fmt.Sprintf("%x.%x", info.Size(), info.ModTime().UnixNano())
}

// executablePath returns the running executable. On Linux it works even after the file is deleted.
func executablePath() string {
	if !platform.Portable {
		return "/proc/self/exe"
	}
	path, _ := os.Executable() // Opening the empty path will fail.
	return path
}

// openExecutable keeps the running executable open, so that macOS too can copy it after it has been deleted.
var openExecutable = sync.OnceValues(func() (*os.File, error) { return os.Open(executablePath()) })

// programName is the name of every copy, so that procs and the guard recognize it.
const programName = "reanchor"

const buildsName = "builds"

// buildsDir has a directory for each build. It is outside the state directory, because the guard must still answer
// when that is full or gone.
func buildsDir() string {
	dir, _ := fsutil.DataHome() // Without a home the path is relative, which Keep and EachUnused refuse.
	return filepath.Join(cmp.Or(dir, ".local/share"), "reanchor", buildsName)
}

// thisBuildDir is the same for every launch of a build, because agents trust a hook by its command line.
func thisBuildDir() string {
	return filepath.Join(buildsDir(), text.Digest(Build())[:8])
}

// Keep makes Path return a copy, which is not pruned while this process lives. It writes only if another build was launched
// last. After an error Path returns the original.
func Keep() error {
	dir := thisBuildDir()
	switch {
	case keptPath.Load() != nil:
		return nil
	case !filepath.IsAbs(dir):
		return errors.New("there is no home directory")
	}
	return keepIn(dir)
}

// Restore puts the copy and the link of Command back if they have been deleted.
func Restore() {
	if path := keptPath.Load(); path != nil {
		if _, err := os.Stat(*path); errors.Is(err, fs.ErrNotExist) {
			_ = keepIn(filepath.Dir(*path)) // The next call tries again.
		} else if !fsutil.Exists(commandLink(*path)) {
			_ = linkCommand(*path)
		}
	}
}

// Kept reports whether Keep has succeeded.
func Kept() bool { return keptPath.Load() != nil }

func keepIn(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	held, err := lockDir(dir, unix.LOCK_SH)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, programName)
	if !IsThisBuild(path) {
		if err := linkOrCopy(path); err != nil {
			_ = unix.Close(held)
			return err
		}
	}
	keptPath.Store(&path)
	_ = linkCommand(path) // Without the link, Command returns the copy.
	return nil
}

// PinBuild is like Keep, but only holds a copy that already exists.
func PinBuild() {
	if IsThisBuild(filepath.Join(thisBuildDir(), programName)) {
		_ = Keep() // On failure Path returns the running file.
	}
}

// lockDir returns a raw descriptor, so that no finalizer releases the lock.
func lockDir(dir string, how int) (int, error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err := unix.Flock(fd, how|unix.LOCK_NB); err != nil {
		_ = unix.Close(fd)
		return 0, err
	}
	return fd, nil
}

// IsThisBuild reports whether path is an executable file of the running build.
func IsThisBuild(path string) bool {
	info, err := os.Stat(path)
	return err == nil && buildID(info) == Build() && unix.Access(path, unix.X_OK) == nil
}

func linkOrCopy(path string) error {
	temp := fmt.Sprintf("%s.%d", path, os.Getpid())
	_ = os.Remove(temp) // A crash may have left one.
	defer os.Remove(temp)
	// A link is safe only on Linux, which refuses to overwrite a running program in place.
	err := errors.ErrUnsupported
	if !platform.Portable {
		err = unix.Linkat(unix.AT_FDCWD, executablePath(), unix.AT_FDCWD, temp, unix.AT_SYMLINK_FOLLOW)
	}
	if err != nil {
		if err := copyTo(temp); err != nil {
			return err
		}
	}
	if !IsThisBuild(temp) {
		return errors.New("the copy differs from the program, or may not be run")
	}
	// A security policy may forbid what the file's mode allows.
	trial := exec.Command(temp, "host")
	wait, err := spawn.Start(trial)
	if err != nil {
		return err
	}
	_ = trial.Process.Kill() // It only had to start.
	_ = wait()
	return os.Rename(temp, path)
}

func copyTo(path string) error {
	from, err := openExecutable()
	if err != nil {
		return err
	}
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	// On a noexec mount every launch gets here, and must not pay for a copy.
	err = unix.Access(path, unix.X_OK)
	if err == nil {
		_, err = io.Copy(to, io.NewSectionReader(from, 0, info.Size()))
	}
	// Without the sync, a power cut could leave the right size and time but no content.
	return errors.Join(err, to.Sync(), to.Close(), os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// EachUnused calls remove with the directory of each other build that no process holds. It locks the directory
// meanwhile, so that no launch starts to use it.
func EachUnused(remove func(dir string)) {
	if !filepath.IsAbs(buildsDir()) {
		return
	}
	entries, _ := os.ReadDir(buildsDir()) // What cannot be listed is not removed.
	for _, entry := range entries {
		dir := filepath.Join(buildsDir(), entry.Name())
		if !entry.IsDir() || !isBuildName(entry.Name()) || dir == thisBuildDir() {
			continue
		}
		if fd, err := lockDir(dir, unix.LOCK_EX); err == nil {
			remove(dir)
			_ = unix.Close(fd)
		}
	}
}

func isBuildName(name string) bool {
	return len(name) == 8 && strings.Trim(name, "0123456789abcdef") == ""
}
