package store

import (
	"errors"
	"os"
	"slices"

	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// RequirePerson fails in a process that a supervised agent started, however it got there.
func RequirePerson() error {
	refusal := errors.New("only the person can do this, and this process was started under a supervised agent; run it in another terminal")
	if _, inside := CurrentLaunch(); inside {
		return refusal
	}
	var agents []protocol.ProcessID
	if stateDir, err := DefaultStateDir(); err == nil {
		entries, _ := stateDir.List() // The ancestors' own markers remain to go by.
		for _, entry := range entries {
			agents = slices.Concat(agents, entry.Processes, []protocol.ProcessID{entry.Host, entry.AgentProcess})
		}
	}
	for pid := os.Getppid(); pid > 0; {
		ancestor, err := procs.Describe(pid)
		if err != nil {
			break
		}
		if slices.Contains(agents, ancestor.ProcessID) || procs.HasVariable(pid, LaunchVariable) {
			return refusal
		}
		pid = ancestor.Parent
	}
	return nil
}
