package agent

import (
	"cmp"
	"encoding/json"
)

type wireAnswer struct {
	SystemMessage string       `json:"systemMessage,omitempty"`
	Decision      string       `json:"decision,omitempty"`
	Reason        string       `json:"reason,omitempty"`
	Specific      wireSpecific `json:"hookSpecificOutput,omitzero"`
}

type wireSpecific struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitempty"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// EncodeAnswer words an answer in the JSON that Claude Code and Codex both read, or returns nil
// when there is nothing to say. What the hook cannot carry is left out, because the agents take it
// there for a malformed answer.
func EncodeAnswer(hook Hook, answer Answer) []byte {
	var specific wireSpecific
	if hook.CanInjectContext {
		specific.Context = answer.Context
	}
	specific.Decision, specific.Reason = decision(hook, answer)
	if specific != (wireSpecific{}) {
		specific.Event = hook.EventName
	}
	wire := wireAnswer{SystemMessage: answer.Notice, Specific: specific}
	if hook.Point == Stop && answer.SendBack != "" {
		wire.Decision, wire.Reason = "block", answer.SendBack
	}
	if wire == (wireAnswer{}) {
		return nil
	}
	encoded, _ := json.Marshal(wire) // strings always encode
	return append(encoded, '\n')
}

// decision is never "allow", which would skip the agent's own prompt.
func decision(hook Hook, answer Answer) (decision, reason string) {
	reason = cmp.Or(answer.Deny, answer.Ask)
	switch {
	case hook.Point != BeforeTool || reason == "":
		return "", ""
	case answer.Deny == "" && hook.CanAsk:
		return "ask", reason
	}
	return "deny", reason
}
