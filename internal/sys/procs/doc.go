// Package procs finds the processes that an agent's commands have left running.
//
// On Linux the host is a subreaper, so everything that the agent starts stays below it. On macOS an orphan is
// found only if it was seen earlier or has the run's marker in its environment, and working directories are
// unknown.
package procs
