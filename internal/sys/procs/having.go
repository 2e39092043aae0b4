package procs

import "slices"

// WithVariable lists the processes that were started with the variable set to value.
func WithVariable(name, value string) []int {
	pids, _ := allPIDs() // those that were found remain to go by
	return slices.DeleteFunc(pids, func(pid int) bool { return Variable(pid, name) != value })
}
