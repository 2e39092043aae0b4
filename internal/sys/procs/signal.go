package procs

import (
	"os"
	"syscall"

	"reanchor/protocol"
)

// Signal sends signals to exactly that process, never to a later one with its pid. It reports
// whether the first one was sent.
func Signal(id protocol.ProcessID, signals ...syscall.Signal) bool {
	// On Linux the handle is tied to the process, so the pid cannot change hands after the check.
	process, err := os.FindProcess(id.PID)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	for i, signal := range signals {
		if !Alive(id) || process.Signal(signal) != nil {
			return i > 0
		}
	}
	return true
}
