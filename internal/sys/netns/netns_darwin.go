package netns

import (
	"errors"
	"os/exec"
	"syscall"
)

// Start fails: macOS has no network namespaces.
func Start(*exec.Cmd, syscall.Signal) error { return errors.New("macOS has none") }

func RaiseLoopback() error { return nil }
