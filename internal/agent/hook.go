package agent

import (
	"cmp"
	"context"

	"reanchor/protocol"
)

// HookPoint is the point in an agent's work at which a hook runs.
type HookPoint int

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

// Hook is a decoded hook payload, in the same form for every agent.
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
	// DeferBrief is set when a hook with a Request will run before the model's next request. The brief and the
	// greeting wait for that hook.
	DeferBrief bool
	// SessionMayDiffer is set when the person may have switched conversations without a SessionStart.
	SessionMayDiffer bool
	// Request is set when the hook edits one request to the model, which the agent does not store.
	Request *Request
	// WantsBrief is set when the agent asks for the brief, even if none is pending.
	WantsBrief bool
	// AnyLaunchMode is set for a hook that is handled both inside and outside a launch. Other agents have two sets of
	// hooks, one added for the launch and one installed, of which only one may act.
	AnyLaunchMode bool
	// Scratch is the Setup.Scratch of the launch that added this hook, if the agent tells that. It outranks the environment.
	Scratch string
	// Worker is set if the hook comes from a process that reanchor did not start.
	Worker *Worker
	// Usage is set by an agent that has no transcript to read it from.
	Usage Usage
	// MaxWindow corrects Usage.MaxWindow, if the hook reports the model's size.
	MaxWindow int64
	// Tool is the call, at BeforeTool and AfterTool.
	Tool Tool
	// CanAsk is set when Answer.Ask would open a dialog that only a person can answer. An AfterTool
	// for the same call then means that they said yes.
	CanAsk bool
	// Events is what the hook reports. The caller fills in Time, Session, Subagent and Digest.
	Events []protocol.Event
}

type Tool struct {
	// Name is the agent's name for the tool. For an MCP tool it is mcp__SERVER__TOOL.
	Name, ID string
	// Command is the text that the call passes to a shell, if any.
	Command string
	// Replaces has the absolute paths that a tool other than the shell writes whole or deletes.
	Replaces []string
	// Writes has those, and the ones that it edits.
	Writes []string
	// Failed is set at AfterTool, if the agent reports it. Codex does not report a command's failure.
	Failed bool
	// Input and Result are set at AfterTool for a tool other than the shell, in any form that is the same for the same call.
	Input, Result string
	// Output is the JSON of what the model is about to read, at AfterTool of a ShellHookRunner.
	Output []byte
	// Waits is set for a tool of the agent's that waits for, or looks at, its background work.
	Waits bool
	// OnlyAfter is set for a tool that has no BeforeTool hook, because that would have nothing to guard, save or
	// record. Its AfterTool hook delivers messages, measures the context and notices loops.
	OnlyAfter bool
}

// Answer is our reply to a hook. Dialect.Encode drops what the agent cannot take.
type Answer struct {
	// Context is text for the model.
	Context string
	// MessageIndex is the message of the Request that Context is added to.
	MessageIndex int
	// Notice is a line for the person, where the agent can show one.
	Notice string
	// Deny is why the call must not run, at BeforeTool.
	Deny string
	// Ask is why the person must decide on the call, at BeforeTool. Without CanAsk it denies the call.
	Ask string
	// SendBack is why the turn must continue, at Stop.
	SendBack string
	// SummaryGuidance is added to the instructions for the summary, at BeforeCompaction.
	SummaryGuidance string
}

// ShellHookRunner is a Dialect whose agent runs its hooks through the account's shell, which may print too.
type ShellHookRunner interface {
	// Reply is Encode for a hook that may also answer by its exit status.
	Reply(ctx context.Context, hook Hook, answer Answer) Reply
	ShellOutput(ctx context.Context, shell string) (string, error)
}

// Reply is what a hook prints. If Block is set, the hook prints that on standard error instead, and exits 2.
type Reply struct {
	Output []byte
	Block  string
}

// Blocker is the output of a hook that can carry out Reply.Block.
type Blocker interface{ Block(reason string) }

// Request is a request to the model that a hook may edit.
type Request struct {
	// Raw is the request in the agent's own form.
	Raw []byte
	// LastMessageIndex is the last message that text can be added to.
	LastMessageIndex int
}

// KilledHook is the argument of the hook that the shell runs if ours dies before a tool call. It stops the call,
// which the guard might have held. If our program is missing it fails too, and stops nothing.
const KilledHook = "killed"

// KilledText is what the model is told about a call that KilledHook stopped.
const KilledText = "reanchor's check of this call was interrupted, so the call did not run. Try the call again."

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

// EncodeAnswer returns the JSON that Claude Code and Codex both read, or nil for an empty answer. It omits what
// the hook does not support, because the agents would reject the answer as malformed.
func EncodeAnswer(hook Hook, answer Answer) []byte {
	var specific wireSpecific
	if hook.CanInjectContext {
		specific.Context = answer.Context
	}
	// The decision is never "allow", which would skip the agent's own permission prompt.
	if reason := cmp.Or(answer.Deny, answer.Ask); hook.Point == BeforeTool && reason != "" {
		specific.Decision, specific.Reason = "deny", reason
		if answer.Deny == "" && hook.CanAsk {
			specific.Decision = "ask"
		}
	}
	if specific != (wireSpecific{}) {
		specific.Event = hook.EventName
	}
	wire := wireAnswer{SystemMessage: answer.Notice, Specific: specific}
	if hook.Point == Stop && answer.SendBack != "" {
		wire.Decision, wire.Reason = "block", answer.SendBack
	}
	return JSONLineUnlessZero(wire)
}
