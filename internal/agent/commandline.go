package agent

import (
	"slices"
	"strings"
)

// Variable is the value that a program started with env sees: the last one given.
func Variable(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
