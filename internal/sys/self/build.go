package self

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"reanchor/internal/sys/spawn"
)

// keptPath is the path of the copy that this process holds.
var keptPath atomic.Pointer[string]

// Path is what starts this build of the program: its copy after Keep, or else its own file.
func Path() (string, error) {
	if path := keptPath.Load(); path != nil {
		if _, err := os.Stat(*path); err == nil {
			return *path, nil
		}
	}
	return os.Executable()
}

// Build tells this build from others, by the size and time that its copy has too.
func Build() string { return build() }

// build is asked once, since a later look could find another file in our place.
var build = sync.OnceValue(func() string {
	info, err := os.Stat(executablePath())
	if err != nil {
		return "unknown"
	}
	return buildID(info)
})

func buildID(info os.FileInfo) string {
	return fmt.Sprintf("%x.%x", info.Size(), info.ModTime().UnixNano())
}

// executablePath is the file that this process runs. Linux still has it when its name is gone.
func executablePath() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	path, _ := os.Executable() // Whoever opens it finds out.
	return path
}

// programName is every copy's, so that the process table and the guard know it for ours.
const programName = "reanchor"

// buildsDir has a directory for each build. It is apart from the state directory, because the guard
// must still answer when that is full or gone.
func buildsDir() string {
	dir := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(os.Getenv("HOME"), ".local", "share")
	}
	return filepath.Join(dir, "reanchor", "builds")
}

// thisBuildDir is the same for every launch of a build, as agents trust a hook by its command line.
func thisBuildDir() string {
	return filepath.Join(buildsDir(), fmt.Sprintf("%.4x", sha256.Sum256([]byte(Build()))))
}

// Keep makes Path give a copy, which stays for as long as this process lives. Only a build's first
// call writes anything. After an error Path gives the program's own file.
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

// Restore puts the copy back if it has been deleted.
func Restore() {
	if path := keptPath.Load(); path != nil {
		if _, err := os.Stat(*path); errors.Is(err, fs.ErrNotExist) {
			_ = keepIn(filepath.Dir(*path)) // The next call tries again.
		}
	}
}

// Kept says whether there is a copy for Mend to look after.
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
	return nil
}

// PinBuild is Keep for a process that may have been started from the copy, and makes none.
func PinBuild() {
	if IsThisBuild(filepath.Join(thisBuildDir(), programName)) {
		_ = Keep() // Path still gives the file that we run.
	}
}

// lockDir gives a bare descriptor, which no finalizer closes.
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

// linkOrCopy puts a hard link at path, or a copy where the system refuses one.
func linkOrCopy(path string) error {
	temp := fmt.Sprintf("%s.%d", path, os.Getpid())
	_ = os.Remove(temp) // A crash may have left one.
	defer os.Remove(temp)
	// Only Linux refuses to overwrite a running program in place, which would reach a link too.
	if runtime.GOOS != "linux" || unix.Linkat(unix.AT_FDCWD, executablePath(), unix.AT_FDCWD, temp, unix.AT_SYMLINK_FOLLOW) != nil {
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
	_ = trial.Process.Kill() // That it started is all we ask.
	_ = wait()
	return os.Rename(temp, path)
}

func copyTo(path string) error {
	from, err := os.Open(executablePath())
	if err != nil {
		return err
	}
	defer from.Close()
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
		_, err = io.Copy(to, from)
	}
	// Without the sync, a power cut could leave the right size and time over no content.
	return errors.Join(err, to.Sync(), to.Close(), os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// EachUnused calls remove with the directory of each other build that no process holds.
// No launch can take it up meanwhile.
func EachUnused(remove func(dir string)) {
	entries, _ := os.ReadDir(buildsDir()) // What cannot be listed is not removed.
	for _, entry := range entries {
		dir := filepath.Join(buildsDir(), entry.Name())
		if !entry.IsDir() || dir == thisBuildDir() || len(entry.Name()) != 8 || strings.Trim(entry.Name(), "0123456789abcdef") != "" {
			continue
		}
		if fd, err := lockDir(dir, unix.LOCK_EX); err == nil {
			remove(dir)
			_ = unix.Close(fd)
		}
	}
}
