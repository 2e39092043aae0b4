package spawn

import (
	"os/exec"
	"sync"
)

var (
	// starting is read-locked from a command's start until it is in awaited.
	starting sync.RWMutex
	// awaited holds the commands whose status os/exec will ask for, by pid.
	awaited sync.Map
)

// Start starts cmd. The caller must call wait in place of cmd.Wait.
func Start(cmd *exec.Cmd) (wait func() error, err error) {
	var waitForExit func() error
	unlist, err := startListed(cmd, &Child{}, func() (err error) {
		waitForExit, err = startAwaited(cmd)
		return err
	})
	if err != nil {
		return nil, err
	}
	return func() error {
		defer unlist()
		return waitForExit()
	}, nil
}

func startAwaited(cmd *exec.Cmd) (wait func() error, err error) {
	starting.RLock()
	defer starting.RUnlock()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	awaited.Store(cmd.Process.Pid, cmd)
	return func() error {
		defer awaited.CompareAndDelete(cmd.Process.Pid, cmd)
		return cmd.Wait()
	}, nil
}

func Run(cmd *exec.Cmd) error {
	wait, err := Start(cmd)
	if err != nil {
		return err
	}
	return wait()
}

// Awaited reports whether pid is a command that was started here and has not been waited for.
func Awaited(pid int) bool {
	_, found := awaited.Load(pid)
	return found
}

// Pause blocks Start until resume is called. Meanwhile Awaited misses no command.
func Pause() (resume func()) {
	starting.Lock()
	return starting.Unlock
}
