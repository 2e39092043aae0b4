package netns

import (
	"errors"
	"os/exec"
	"syscall"
)

// Start fails: macOS has no network namespaces.
func Start(*exec.Cmd, syscall.Signal) error { return errors.New("macOS has none") }

// RaiseLoopback has nothing to do.
func RaiseLoopback() error { return nil }
