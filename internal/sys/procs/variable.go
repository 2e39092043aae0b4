package procs

import "strings"

// Variable is the value that a process was started with, or nothing.
func Variable(pid int, name string) string {
	return strings.TrimPrefix(envEntry(environment(pid), name), name+"=")
}

// VariableValues gives the variable's value in every process that has it and that we may look at.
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
