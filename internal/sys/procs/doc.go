// Package procs finds the processes that an agent's commands have left running.
//
// On Linux the host is a subreaper, so whatever the agent starts stays below it. macOS has no
// such thing: an orphan is found there only if it was seen earlier or still has the run's marker
// in its environment, and a process's directory is not known.
package procs
