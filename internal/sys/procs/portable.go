//go:build !linux || portable

package procs

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// Adopt does nothing: macOS gives every orphan to launchd.
func Adopt() error { return nil }

// handle avoids the system calls of process.NewProcess. For an ended process or another user's, the handle's methods
// return an error and an empty result, so the functions here ignore the error.
func handle(pid int) *process.Process { return &process.Process{Pid: int32(pid)} }

func allPIDs() (pids []int, err error) {
	found, err := process.Pids()
	for _, pid := range found {
		pids = append(pids, int(pid))
	}
	return pids, err
}

func childLister() func(pid int) []int { return scanChildren() }

func arguments(pid int) []string {
	args, _ := handle(pid).CmdlineSlice()
	return args
}

func environment(pid int) []string {
	env, _ := handle(pid).Environ()
	return slices.DeleteFunc(env, func(entry string) bool { return entry == "" }) // On Linux the last entry is empty.
}

// envFilter rules out other users' processes, which are most of them.
func envFilter([]string) func(pid int) bool {
	return func(pid int) bool { return unix.Kill(pid, 0) == nil }
}

// imageOf uses the arguments and the environment, because macOS does not show where a program is loaded.
func imageOf(e entry) image {
	args, env := arguments(e.PID), environment(e.PID)
	return image{
		program:  strings.Join(args, "\x00"),
		data:     strings.Join(env, "\x00"),
		unloaded: e.image.unloaded || len(args) == 0 && !e.zombie && runsAsOurUser(e.PID),
	}
}

// runsAsOurUser reports whether a process runs as our user, so that its arguments can be read.
func runsAsOurUser(pid int) bool {
	users, err := handle(pid).Uids()
	return err == nil && !slices.ContainsFunc(users, func(user uint32) bool { return int(user) != os.Geteuid() })
}

// Executable returns the path that a process was started from twice, because macOS cannot read a deleted executable.
func Executable(pid int) (path, content string) {
	path, _ = handle(pid).Exe()
	return path, path
}

func workingDir(pid int) string {
	dir, _ := handle(pid).Cwd()
	return dir
}

// terminal returns the path of the controlling terminal, if that is a pseudo-terminal.
func terminal(e entry) string {
	for _, format := range []string{"/dev/ttys%03d", "/dev/pts/%d"} {
		var device unix.Stat_t
		path := fmt.Sprintf(format, unix.Minor(e.ttyDevice))
		if unix.Stat(path, &device) == nil && uint32(device.Rdev) == uint32(e.ttyDevice) {
			return path
		}
	}
	return ""
}
