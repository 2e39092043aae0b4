package netns

import (
	"os/exec"
	"syscall"
)

func StartInAnyBuild(*exec.Cmd, syscall.Signal) error { return errUnsupported }

func RaiseLoopback() error { return nil }
