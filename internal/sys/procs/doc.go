// Package procs finds the processes that an agent's commands have left running.
//
// It has two back ends (see package platform). In native.go the host is a subreaper, so everything that the agent starts
// stays below it. In portable.go and lsof.go, which macOS uses, an orphan is found only if it was seen earlier, or if the
// run's marker can be read in it or below it.
//
// Both get the process table from table_linux.go or table_darwin.go, because gopsutil falls short there. On macOS it
// runs ps to recognize a zombie, knows no terminal, and needs a system call for each process to find children. On Linux
// its start times move with the clock. On both, its processor time leaves out the children that were waited for.
// table_darwin.go has never been run.
package procs
