package wake

import (
	"os"

	"golang.org/x/sys/unix"
)

// ParentAlive gives a test of whether this process's parent still lives to read its standard error.
// The pipe tells of a parent that died before this call, which the parent's id cannot.
func ParentAlive() func() bool {
	parent := os.Getppid()
	return func() bool {
		broken, _ := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stderr)}}, 0) // an interrupted poll tells nothing
		return broken <= 0 && os.Getppid() == parent
	}
}
