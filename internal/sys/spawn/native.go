//go:build linux && !portable

package spawn

import "syscall"

// HangUpWithParent returns the attributes of a command that gets SIGHUP when the thread that started it ends.
func HangUpWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGHUP} }
