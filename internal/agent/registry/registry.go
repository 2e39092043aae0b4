package registry

import (
	"fmt"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/claude"
	"reanchor/internal/agent/cline"
	"reanchor/internal/agent/codex"
	"reanchor/internal/agent/copilot"
	"reanchor/internal/agent/gemini"
	"reanchor/internal/agent/generic"
	"reanchor/internal/agent/opencode"
	"reanchor/internal/agent/qwen"
	"reanchor/internal/sys/procs"
)

// All returns every adapter. Each gets a subcommand and is checked by `doctor`.
func All() []agent.Adapter {
	return []agent.Adapter{claude.Adapter{}, codex.Adapter{}, gemini.Adapter{}, opencode.Adapter{}}
}

func Names() []string {
	var names []string
	for _, adapter := range All() {
		names = append(names, adapter.Name())
	}
	return names
}

func Find(name string) (agent.Adapter, error) {
	for _, adapter := range All() {
		if adapter.Name() == name {
			return adapter, nil
		}
	}
	return nil, fmt.Errorf("unknown agent %q; use one of %s", name, strings.Join(Names(), ", "))
}

func Signatures() []procs.ProcessSignature {
	var signatures []procs.ProcessSignature
	for _, adapter := range All() {
		signatures = append(signatures, adapter.ProcessSignature())
	}
	return signatures
}

// Dialect returns the reader of the hooks of `reanchor hook NAME`.
func Dialect(name string) (agent.Dialect, error) {
	for _, dialect := range hookOnlyDialects() {
		if dialect.Name() == name {
			return dialect, nil
		}
	}
	return Find(name)
}

// HookAdders returns the functions that add our hooks to one launch of an agent that has no adapter.
// The key is the name that a profile gives under `hooks`.
func HookAdders() map[string]hookAdder {
	return map[string]hookAdder{"cline": cline.AddHooks, "copilot": copilot.AddHooks, "qwen": qwen.AddHooks}
}

type hookAdder = func(agent.Setup) (agent.HookedCommand, error)

// hookOnlyDialects lists the agents that have a `reanchor hook NAME` but no adapter.
func hookOnlyDialects() []agent.Dialect {
	return []agent.Dialect{generic.Dialect{}, copilot.Dialect{}, qwen.Dialect{}}
}
