package procs

import (
	"fmt"
	"os"
	"time"

	"reanchor/protocol"
)

// entry is a row of the system's process table.
type entry struct {
	protocol.ProcessID
	parent, session int
	name            string
	started         time.Time
	ttyDevice       uint64 // the controlling terminal
	zombie          bool
	image           image
}

// Identify returns the lasting identity of the process that has pid now.
func Identify(pid int) (protocol.ProcessID, error) {
	e, err := readEntry(pid)
	if err != nil {
		return protocol.ProcessID{}, fmt.Errorf("cannot identify process %d: %w", pid, err)
	}
	return e.ProcessID, nil
}

// Alive reports whether the process still runs. A zombie does not.
func Alive(id protocol.ProcessID) bool {
	_, ok := liveEntry(id)
	return ok
}

func liveEntry(id protocol.ProcessID) (entry, bool) {
	if id.PID <= 0 {
		return entry{}, false
	}
	e, err := readEntry(id.PID)
	return e, err == nil && e.ProcessID == id && !e.zombie
}

// Describe tells all but the ports of a process. A zombie's command is its bare name.
func Describe(pid int, signatures ...ProcessSignature) (protocol.Process, error) {
	e, err := readEntry(pid)
	if err != nil {
		return protocol.Process{}, fmt.Errorf("cannot describe process %d: %w", pid, err)
	}
	var process protocol.Process
	readWhileStable(e, time.Now().Add(settleTimeout), func(e entry) { process = describe(e, arguments(pid), orLearned(signatures)) })
	return process, nil
}

func describe(e entry, args []string, signatures []ProcessSignature) protocol.Process {
	return protocol.Process{
		ProcessID: e.ProcessID,
		Parent:    e.parent,
		Command:   commandLine(e.name, args, signatures),
		Started:   e.started,
		Dir:       workingDir(e.PID),
		Terminal:  terminal(e),
	}
}

// Children lists this process's direct children, zombies included.
func Children() []int { return childLister()(os.Getpid()) }

// scanChildren reads the whole process table once, and answers from it who a process's children are.
func scanChildren() func(pid int) []int {
	children := map[int][]int{}
	pids, _ := allPIDs() // without a table nobody has children; Snapshot reports the cause
	for _, pid := range pids {
		if e, err := readEntry(pid); err == nil && e.parent != pid {
			children[e.parent] = append(children[e.parent], pid)
		}
	}
	return func(pid int) []int { return children[pid] }
}
