package procs

import (
	"os"
	"slices"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// Caller is the program that had this process run, past any shell in between, with its arguments.
// It is empty if that cannot be told.
func Caller() (caller protocol.Process, args []string) {
	for e, err := readEntry(os.Getppid()); err == nil; e, err = readEntry(e.parent) {
		args = arguments(e.PID)
		if _, isShell := shell.Script(args); !isShell && !isSubshell(e, args) {
			return describe(e, args, nil), args
		}
	}
	return protocol.Process{}, nil
}

// isSubshell says whether a process is the copy of itself that a script makes for a pipe or `$(...)`.
func isSubshell(e entry, args []string) bool {
	return len(args) > 0 && shell.Command{Args: []shell.Word{{Text: args[0]}}}.IsShell() && slices.Equal(args, arguments(e.parent))
}
