// Package procs finds the processes that an agent's commands have left running.
//
// On Linux the host is a subreaper, so everything that the agent starts stays below it. On macOS an orphan is
// found only if it was seen earlier or the run's marker can be read in it or below it, and working
// directories are unknown.
package procs
