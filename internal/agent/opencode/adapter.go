package opencode

import (
	"cmp"
	"encoding/json"

	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// commandVariable is set by the plugin for the agent's commands.
const commandVariable = "REANCHOR_OPENCODE_COMMAND"

// Adapter is the agent.Adapter for OpenCode.
type Adapter struct{}

var _ agent.Adapter = Adapter{}

// Name implements agent.Adapter.
func (Adapter) Name() string { return "opencode" }

// reply is an answer as the plugin reads it.
type reply struct {
	Context  string `json:"context,omitempty"`
	Notice   string `json:"notice,omitempty"`
	Deny     string `json:"deny,omitempty"`
	SendBack string `json:"sendBack,omitempty"`
	Guidance string `json:"guidance,omitempty"`
}

// Encode implements agent.Adapter.
func (Adapter) Encode(hook agent.Hook, answer agent.Answer) []byte {
	r := reply{Notice: answer.Notice, Deny: cmp.Or(answer.Deny, answer.Ask), SendBack: answer.SendBack, Guidance: answer.SummaryGuidance}
	if hook.CanInjectContext {
		r.Context = answer.Context
	}
	if r == (reply{}) {
		return nil
	}
	encoded, _ := json.Marshal(r) // strings always encode
	return append(encoded, '\n')
}

// ParseTranscriptLine implements agent.Adapter. There is no transcript: the hooks tell everything.
func (Adapter) ParseTranscriptLine([]byte) []protocol.Event { return nil }

// ContextUsage implements agent.Adapter. Each hook has the Usage instead.
func (Adapter) ContextUsage(string) agent.Usage { return agent.Usage{} }

// ProcessSignature implements agent.Adapter.
func (Adapter) ProcessSignature() procs.ProcessSignature {
	return procs.ProcessSignature{Program: "opencode", CommandVar: commandVariable, HelperVar: "OPENCODE_PID"}
}
