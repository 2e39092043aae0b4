package agent

import (
	"slices"
	"strings"
)

// Getenv is the value that a program started with env sees: the last one given.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
