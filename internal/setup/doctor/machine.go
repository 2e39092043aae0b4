package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
)

const (
	stateCheck check = "state"
	// Below minSpace one run may fill the disk; below lowSpace a few long ones may.
	minSpace, lowSpace = 16 << 20, 256 << 20

	stateDirAdvice = "set REANCHOR_STATE_DIR to a directory of your own on a local disk"
)

// stateDirInfo describes the state directory or, if that does not exist yet, its nearest existing parent.
type stateDirInfo struct {
	path               string
	exists, otherOwner bool
	mode               fs.FileMode
	writeErr, lockErr  error
	free               uint64
}

func checkStateDir() Finding {
	state, err := store.DefaultStateDir()
	if err != nil {
		return stateCheck.finding(Failed, "%v", err).withFix("Set HOME, or %s.", stateDirAdvice)
	}
	return probeState(state.Dir).judge()
}

func (d stateDirInfo) judge() Finding {
	switch {
	case d.writeErr != nil:
		return stateCheck.finding(Failed, "%s cannot be written: %v", d.path, d.writeErr).
			withFix("Make it a writable directory, or %s.", stateDirAdvice)
	case d.lockErr != nil:
		return stateCheck.finding(Failed, "files in %s cannot be locked: %v", d.path, d.lockErr).
			withFix("Mount it with file locking enabled, or %s.", stateDirAdvice)
	case d.exists && d.otherOwner:
		return stateCheck.finding(Failed, "%s belongs to another user", d.path).withFix("Change its owner with chown, or %s.", stateDirAdvice)
	case d.exists && d.mode&0o022 != 0:
		return stateCheck.finding(Failed, "other users can write to %s (mode %o)", d.path, d.mode).withFix("Run `chmod 700` on it.")
	case d.free < lowSpace:
		status := Warning
		if d.free < minSpace {
			status = Failed
		}
		return stateCheck.finding(status, "%s has only %d MB free", d.path, d.free>>20).
			withFix("Run `reanchor prune`, or free some space on that disk.")
	case d.exists && d.mode&0o077 != 0:
		return stateCheck.finding(Warning, "other users can read %s (mode %o)", d.path, d.mode).withFix("Run `chmod 700` on it.")
	case !d.exists:
		return stateCheck.finding(OK, "%s can be created; locks work; %.1f GB free", d.path, float64(d.free)/(1<<30))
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
		err = failed.Err // The temporary file's name would only confuse the user.
	}
	d.writeErr = err
	return d
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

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

const (
	gitCheck check = "git"
	// This version added --config-env, the newest feature that sys/git uses.
	gitMajor, gitMinor = 2, 31
)

func checkGit(ctx context.Context, limit time.Duration) Finding {
	output, err := runInOwnEnv(ctx, limit, "git", "version")
	var major, minor int
	_, parseErr := fmt.Sscanf(output, "git version %d.%d", &major, &minor)
	var f Finding
	switch {
	case errors.Is(err, exec.ErrNotFound):
		f = gitCheck.finding(Failed, "not on PATH, so no brief can show the diff")
	case err != nil:
		f = gitCheck.finding(Failed, "`git version` failed: %v", err).withOutput(output)
	case parseErr != nil:
		f = gitCheck.finding(Failed, "`git version` printed no version number").withOutput(output)
	case slices.Compare([]int{major, minor}, []int{gitMajor, gitMinor}) < 0:
		f = gitCheck.finding(Failed, "%s is too old", output)
	default:
		return gitCheck.finding(OK, "%s", output)
	}
	return f.withFix("Install git %d.%d or later, and put it first on PATH.", gitMajor, gitMinor)
}

const configCheck check = "config"

func checkConfig(dir string) []Finding {
	root := store.Worktree(dir)
	_, warnings := config.Load(root)
	var findings []Finding
	for _, warning := range warnings {
		findings = append(findings, judgeWarning(warning))
	}
	for _, path := range config.Trustable(root) {
		if !slices.Contains(config.ProjectFiles(root), path) && !missing(path) && !config.TrustedNow(path) {
			findings = append(findings, configCheck.finding(Warning, "%s is not trusted, and is not used", path).
				withFix("Read it, then run `reanchor trust`."))
		}
	}
	if len(findings) > 0 {
		return findings
	}
	files := config.Files(root)
	if len(files) == 0 {
		return []Finding{configCheck.finding(OK, "no file; the defaults apply")}
	}
	return []Finding{configCheck.finding(OK, "%s", strings.Join(files, ", "))}
}

// judgeWarning classifies a warning by its wording, because config.Load reports every problem as a warning.
func judgeWarning(warning string) Finding {
	switch {
	case config.IsAboutBadValue(warning):
		return configCheck.finding(Failed, "%s", warning).withFix("Fix or remove the file. reanchor works without one.")
	case strings.Contains(warning, "`reanchor trust`"):
		return configCheck.finding(Warning, "%s", warning)
	}
	return configCheck.finding(Warning, "%s", warning).withFix("Correct that line, or remove it.")
}
