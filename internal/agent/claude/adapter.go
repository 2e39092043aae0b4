package claude

import (
	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
)

// Adapter is the agent.Adapter for Claude Code.
type Adapter struct{}

var _ agent.Adapter = Adapter{}

// Name implements agent.Adapter.
func (Adapter) Name() string { return "claude" }

// Encode implements agent.Adapter.
func (Adapter) Encode(hook agent.Hook, answer agent.Answer) []byte {
	if hook.Point == agent.BeforeCompaction {
		// Whatever this hook prints, JSON too, is appended to the instructions for the summary.
		return []byte(answer.SummaryGuidance)
	}
	return agent.EncodeAnswer(hook, answer)
}

// ProcessSignature implements agent.Adapter.
func (Adapter) ProcessSignature() procs.ProcessSignature {
	return procs.ProcessSignature{
		Program: "claude", CommandVar: "CLAUDE_CODE_EXECPATH", HelperVar: "CLAUDE_PROJECT_DIR",
		Sandbox: []string{"bwrap"}, Preamble: "pwd -P >|",
	}
}
