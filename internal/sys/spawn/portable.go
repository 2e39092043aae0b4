//go:build !linux || portable

package spawn

import "syscall"

// HangUpWithParent returns no attributes, because macOS has no signal for a parent's death.
func HangUpWithParent() *syscall.SysProcAttr { return nil }
