package registry

import (
	"reanchor/internal/agent"
	"reanchor/internal/agent/generic"
)

// Dialect gives what reads the hooks of `reanchor hook NAME`.
func Dialect(name string) (agent.Dialect, error) {
	for _, dialect := range generic.Dialects() {
		if dialect.Name() == name {
			return dialect, nil
		}
	}
	return Find(name)
}
