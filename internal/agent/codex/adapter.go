package codex

import (
	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
)

// Adapter is the agent.Adapter for Codex.
type Adapter struct{}

var _ agent.Adapter = Adapter{}

// Name implements agent.Adapter.
func (Adapter) Name() string { return "codex" }

// Encode implements agent.Adapter.
func (Adapter) Encode(hook agent.Hook, answer agent.Answer) []byte {
	return agent.EncodeAnswer(hook, answer)
}

// ProcessSignature implements agent.Adapter.
func (Adapter) ProcessSignature() procs.ProcessSignature {
	return procs.ProcessSignature{
		Program: "codex", CommandVar: "CODEX_THREAD_ID", HelperVar: "CODEX_MANAGED_PACKAGE_ROOT", Strict: true,
		Sandbox: []string{"bwrap", "codex-linux-sandbox"},
	}
}
