package netns

import (
	"errors"
	"os/exec"
	"syscall"

	"reanchor/internal/sys/platform"
)

var errUnsupported = errors.New("only the Linux build can create one")

// Start starts cmd in a new network namespace, where it must call RaiseLoopback. If this process dies first, cmd
// receives the signal orphaned.
func Start(cmd *exec.Cmd, orphaned syscall.Signal) error {
	if platform.Portable {
		return errUnsupported
	}
	return StartInAnyBuild(cmd, orphaned)
}
