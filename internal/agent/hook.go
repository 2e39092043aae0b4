package agent

import (
	"cmp"

	"reanchor/protocol"
)

// HookPoint is the point in an agent's work at which a hook runs.
type HookPoint int

// The moments.
const (
	Other HookPoint = iota
	SessionStart
	Prompt
	BeforeTool
	AfterTool
	BeforeCompaction
	AfterCompaction
	SubagentStart
	SubagentStop
	Stop
	Failure
	SessionEnd
)

// Hook is a hook's payload in our words.
type Hook struct {
	Point HookPoint
	// EventName is the agent's own name for the event.
	EventName string
	// Session is the main conversation's id, in a subagent's hooks too.
	Session  string
	Subagent string
	// Transcript is the file that holds this context's conversation.
	Transcript string
	Dir        string
	// CanInjectContext is set when Answer.Context would reach the model's next request.
	CanInjectContext bool
	// DeferBrief is set when a hook with a Request comes before the model's next one. The brief and
	// the greeting wait for that.
	DeferBrief bool
	// SessionMayDiffer is set when the person may have turned to another conversation without a SessionStart.
	SessionMayDiffer bool
	// Request is set when the hook edits one request to the model, which the agent does not store.
	Request *Request
	// WantsBrief is set when the agent asks for the brief, though none may be owed.
	WantsBrief bool
	// AnyLaunchMode is set for a hook that serves with and without a wrapped launch, having no twin.
	AnyLaunchMode bool
	// Usage is how full the context is, from an agent that has no transcript to gauge.
	Usage Usage
	// Tool is the call, at BeforeTool and AfterTool.
	Tool Tool
	// CanAsk is set when Answer.Ask would open a dialog that only a person can answer. An AfterTool
	// for the same call then means that they said yes.
	CanAsk bool
	// Events is what the hook tells of. The caller fills in Time, Session, Subagent and Digest.
	Events []protocol.Event
}

// Tool is one call of a tool.
type Tool struct {
	// Name is the agent's own. An MCP tool's is mcp__SERVER__TOOL.
	Name, ID string
	// Command is the whole text that the call gives to a shell, if it gives any.
	Command string
	// Failed is set at AfterTool, where the agent tells. Codex does not tell of a command's failure.
	Failed bool
}

// Answer is what we say to a hook.
type Answer struct {
	// Context is text for the model.
	Context string
	// MessageIndex is the message of the Request that Context goes with.
	MessageIndex int
	// Notice is a line for the person, where the agent can show one.
	Notice string
	// Deny is the reason for which a call must not run, at BeforeTool.
	Deny string
	// Ask is the reason for which the person has to decide on a call, at BeforeTool. It denies the
	// call where the hook does not ask.
	Ask string
	// SendBack is the reason for which the turn must go on, at Stop.
	SendBack string
	// SummaryGuidance is added to the instructions for the summary, at BeforeCompaction, where an agent takes any.
	SummaryGuidance string
}

// Request is a request to the model that a hook may edit.
type Request struct {
	// Raw is the request in the agent's own form.
	Raw []byte
	// LastMessageIndex is the place of the last message that can take text.
	LastMessageIndex int
}

// KilledHook names the hook that a shell runs when ours has died before a tool call. It stops that
// call, which might have been a held one. Where our program is missing it fails too, and stops nothing.
const KilledHook = "killed"

// KilledText is what the model reads of a call that is stopped so.
const KilledText = "reanchor's check of this call was cut off, so the call did not run. Make it again."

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
	return JSONLineUnlessZero(wire)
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
