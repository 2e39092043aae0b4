package procs

import (
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"reanchor/internal/sys/platform"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// Subreaps reports whether Adopt works in this build.
const Subreaps = !platform.Portable

type entry struct {
	protocol.ProcessID
	parent, session int
	name            string
	started         time.Time
	ttyDevice       uint64 // the controlling terminal
	zombie          bool
	image           image
}

// Identify returns an ID for pid that no later process will share.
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

// Describe returns a process's details, except its ports. Only Command needs the signatures. A zombie's Command is
// only its name.
func Describe(pid int, signatures ...ProcessSignature) (protocol.Process, error) {
	e, err := readEntry(pid)
	if err != nil {
		return protocol.Process{}, fmt.Errorf("cannot describe process %d: %w", pid, err)
	}
	var process protocol.Process
	readWhileStable(e, time.Now().Add(settleTimeout), func(e entry) { process = describe(e, arguments(pid), signatures) })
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

// IsZombie reports whether a process has ended and has not been waited for.
func IsZombie(pid int) bool {
	e, err := readEntry(pid)
	return err == nil && e.zombie
}

// Children lists this process's direct children, zombies included.
func Children() []int { return childLister()(os.Getpid()) }

// ChildLister returns a function that lists the children of any process. It may read the process table only once, so
// it is good for one walk of the tree.
func ChildLister() func(pid int) []int { return childLister() }

// scanChildren is a childLister that reads the whole process table once.
func scanChildren() func(pid int) []int {
	children := map[int][]int{}
	for pid, parent := range parentPIDs() {
		if parent != pid {
			children[parent] = append(children[parent], pid)
		}
	}
	return func(pid int) []int { return slices.Sorted(slices.Values(children[pid])) }
}

// Family returns pid and the pids of all processes below it.
func Family(pid int) []int {
	family, children := []int{pid}, childLister()
	for i := 0; i < len(family); i++ {
		family = append(family, children(family[i])...)
	}
	return family
}

const exitPollInterval = 10 * time.Millisecond

// AwaitEnds reports whether all the processes ended by the deadline. They need not be our children.
func AwaitEnds(deadline time.Time, ids ...protocol.ProcessID) bool {
	for ; slices.ContainsFunc(ids, Alive); time.Sleep(exitPollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Signal sends signals to that process, never to a later one with its pid. It reports whether the first was sent.
func Signal(id protocol.ProcessID, signals ...syscall.Signal) bool {
	// On Linux the handle is tied to the process, so it is safe against reuse of the pid after the check.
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

// CPU returns the processor time used by the processes and the children that they have waited for. An ended
// process counts as zero, so the total can fall: test it for a change, not an increase.
func CPU(pids ...int) time.Duration {
	var total time.Duration
	for _, pid := range pids {
		total += cpuTime(pid)
	}
	return total
}

// Ancestors yields this process's ancestors, nearest first, and whether each is an agent.
func Ancestors(signatures ...ProcessSignature) iter.Seq2[protocol.ProcessID, bool] {
	return func(yield func(protocol.ProcessID, bool) bool) {
		for e, err := readEntry(os.Getppid()); err == nil; e, err = readEntry(e.parent) {
			if !yield(e.ProcessID, isAgent(arguments(e.PID), signatures)) {
				return
			}
		}
	}
}

// Caller returns the nearest ancestor that is not a shell, and its arguments. Both are empty if it is unknown.
func Caller() (caller protocol.Process, args []string) {
	for e, err := readEntry(os.Getppid()); err == nil; e, err = readEntry(e.parent) {
		args = arguments(e.PID)
		if _, isShell := shell.Script(args); !isShell && !isSubshell(e, args) {
			return describe(e, args, nil), args
		}
	}
	return protocol.Process{}, nil
}

// isSubshell reports whether a process is a script's fork for a pipe or `$(...)`.
func isSubshell(e entry, args []string) bool {
	return len(args) > 0 && shell.Command{Args: []shell.Word{{Text: args[0]}}}.IsShell() && slices.Equal(args, arguments(e.parent))
}

// HasVariable reports whether a process was started with the variable set.
func HasVariable(pid int, name string) bool { return envEntry(environment(pid), name) != "" }

// Variable returns the value that a process was started with, or "".
func Variable(pid int, name string) string {
	return strings.TrimPrefix(envEntry(environment(pid), name), name+"=")
}

// VariableValues returns the variable's value in every readable process that has it.
func VariableValues(name string) ([]string, error) {
	pids, err := allPIDs()
	var values []string
	for _, pid := range pids {
		if value := Variable(pid, name); value != "" {
			values = append(values, value)
		}
	}
	return values, err
}

// WithVariable lists the processes that were started with the variable set to value.
func WithVariable(name, value string) []int {
	pids, _ := allPIDs() // A partial list is still useful.
	return slices.DeleteFunc(pids, func(pid int) bool { return Variable(pid, name) != value })
}

// envEntry returns the "NAME=value" entry for name, or "".
func envEntry(env []string, name string) string {
	for _, entry := range env {
		if rest, ok := strings.CutPrefix(entry, name); ok && strings.HasPrefix(rest, "=") {
			return entry
		}
	}
	return ""
}

// settleTimeout bounds the wait for processes that are starting a program or ending.
const settleTimeout = 50 * time.Millisecond

// image changes when a process execs.
type image struct {
	program, data string
	unloaded      bool // during an exec or exit, when arguments and environment read as empty
}

// imagesUnavailable detects an emulated kernel that shows every process as unloaded.
var imagesUnavailable = sync.OnceValue(func() bool {
	self, _ := readEntry(os.Getpid())
	return self.image.unloaded
})

// readWhileStable repeats read until no exec or exit overlaps it, and reports whether that happened. It gives up
// at the deadline, or when the process has ended.
func readWhileStable(e entry, deadline time.Time, read func(entry)) bool {
	e.image = imageOf(e)
	for {
		read(e)
		after, alive := liveEntry(e.ProcessID)
		if !alive {
			return false
		}
		after.image = imageOf(after)
		switch {
		case after.image == e.image && (!e.image.unloaded || imagesUnavailable()):
			return true
		case time.Now().After(deadline):
			return false
		case after.image.unloaded:
			time.Sleep(200 * time.Microsecond)
		}
		e = after
	}
}
