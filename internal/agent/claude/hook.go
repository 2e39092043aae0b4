package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

// hookEvent is one of claude's events, and how to read it.
type hookEvent struct {
	name    string
	moment  agent.HookPoint
	carries bool
	read    func(payload) []protocol.Event
}

// hookEvents is both what Attach registers and what Decode understands.
func hookEvents() []hookEvent {
	return []hookEvent{
		{"SessionStart", agent.SessionStart, true, sessionStarted},
		{"UserPromptSubmit", agent.Prompt, true, promptSubmitted},
		{"UserPromptExpansion", agent.Other, true, promptExpanded},
		{"PreToolUse", agent.BeforeTool, true, toolStarted},
		{"PostToolUse", agent.AfterTool, true, toolSucceeded},
		{"PostToolUseFailure", agent.AfterTool, true, toolFailed},
		{"PreCompact", agent.BeforeCompaction, false, compacting},
		{"PostCompact", agent.AfterCompaction, false, compacted},
		{"SubagentStart", agent.SubagentStart, true, subagentStarted},
		{"SubagentStop", agent.SubagentStop, false, subagentStopped},
		{"Stop", agent.Stop, false, stopped},
		{"StopFailure", agent.Failure, false, turnFailed},
		{"Notification", agent.Other, false, notified},
		{"SessionEnd", agent.SessionEnd, false, sessionEnded},
	}
}

// payload has the fields of all events. Those whose shape depends on the tool stay raw.
type payload struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	AgentID    string `json:"agent_id"`
	AgentType  string `json:"agent_type"`

	PermissionMode string `json:"permission_mode"`

	Source        string `json:"source"`
	Reason        string `json:"reason"`
	Prompt        string `json:"prompt"`
	CommandName   string `json:"command_name"`
	ExpansionType string `json:"expansion_type"`

	Tool        string          `json:"tool_name"`
	ToolUseID   string          `json:"tool_use_id"`
	Input       json.RawMessage `json:"tool_input"`
	Response    json.RawMessage `json:"tool_response"`
	Error       string          `json:"error"`
	IsInterrupt bool            `json:"is_interrupt"`

	Notification string `json:"notification_type"`
	Message      string `json:"message"`

	LastMessage string     `json:"last_assistant_message"`
	Background  []struct{} `json:"background_tasks"`
	Crons       []task     `json:"session_crons"`
}

// Decode implements agent.Adapter.
func (Adapter) Decode(data []byte) (agent.Hook, error) {
	var p payload
	if err := agent.Unmarshal(data, &p); err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read claude's hook payload: %w", err)
	}
	if p.Event == "" || p.Session == "" {
		return agent.Hook{}, errors.New("cannot read claude's hook payload: it lacks hook_event_name or session_id")
	}
	hook := agent.Hook{EventName: p.Event, Session: p.Session, Dir: p.Dir}
	if p.Event == "SubagentStop" && p.AgentType == "" {
		return hook, nil // the summariser, which is no subagent of the conversation's
	}
	hook.Subagent, hook.Transcript = p.AgentID, p.ownTranscript()
	for _, event := range hookEvents() {
		if event.name == p.Event {
			hook.Point, hook.CanInjectContext, hook.Events = event.moment, event.carries, event.read(p)
		}
	}
	if hook.Point == agent.BeforeTool || hook.Point == agent.AfterTool {
		hook.Tool = p.call()
	}
	hook.CanAsk = hook.Point == agent.BeforeTool && p.asks()
	return hook, nil
}

// ownTranscript is the file of the hook's context. The payload names the main one in a subagent too.
func (p payload) ownTranscript() string {
	if p.AgentID == "" || p.Transcript == "" {
		return p.Transcript
	}
	return filepath.Join(strings.TrimSuffix(p.Transcript, ".jsonl"), "subagents", "agent-"+p.AgentID+".jsonl")
}

func sessionStarted(p payload) []protocol.Event {
	if p.AgentID != "" {
		return compacted(p) // all that starts a session inside a subagent
	}
	// A task that runs once may have left the file by the time that it is submitted.
	return append(sessionBegan(p), scheduled(p.durableTasks()...)...)
}

func sessionBegan(p payload) []protocol.Event {
	started := protocol.Event{Kind: protocol.SessionStarted, Path: p.Transcript}
	reset := protocol.Event{Kind: protocol.Reset}
	switch p.Source {
	case "compact":
		reset.Reason = protocol.Compaction
	case "resume":
		reset.Reason = protocol.Resume
	case "clear":
		reset.Reason = protocol.Clear
	case "fork":
		reset.Reason, started.Parent = protocol.Fork, forkedFrom(p.Transcript)
	default:
		return []protocol.Event{started}
	}
	return []protocol.Event{started, reset}
}

// forkedFrom finds the session that /branch copied. The transcript of a --fork-session is not
// written yet, and never names its source: only the arguments do.
func forkedFrom(transcript string) string {
	for r := range firstRows(transcript) {
		if r.ForkedFrom.Session != "" {
			return r.ForkedFrom.Session
		}
	}
	return ""
}

func compacting(payload) []protocol.Event {
	return []protocol.Event{{Kind: protocol.Compacting}}
}

// compacted tells of a subagent's task too: it has just lost it.
func compacted(p payload) []protocol.Event {
	reset := protocol.Event{Kind: protocol.Reset, Reason: protocol.Compaction}
	if p.AgentID == "" {
		return []protocol.Event{reset}
	}
	return append(subagentStarted(p), reset)
}

// subagentStarted takes the task from the subagent's own transcript, which is written only after
// SubagentStart. No hook ties a subagent to the call that made it, and their order proves nothing.
func subagentStarted(p payload) []protocol.Event {
	started := protocol.Event{Kind: protocol.SubagentStarted, Name: p.AgentType}
	for r := range firstRows(p.ownTranscript()) {
		started.Text = r.task()
		if started.Text != "" {
			break
		}
	}
	return []protocol.Event{started}
}

func subagentStopped(payload) []protocol.Event {
	return []protocol.Event{{Kind: protocol.SubagentEnded}}
}

func stopped(p payload) []protocol.Event {
	return append([]protocol.Event{{Kind: protocol.TurnEnded, Text: p.LastMessage, Count: int64(len(p.Background))}}, scheduled(p.Crons...)...)
}

func sessionEnded(p payload) []protocol.Event {
	switch p.Reason {
	case "clear", "resume":
		return nil // the process goes on with another conversation
	case "prompt_input_exit", "logout":
		return []protocol.Event{{Kind: protocol.SessionEnded, Reason: protocol.Quit}}
	}
	return append(overBudget(p.Transcript), protocol.Event{Kind: protocol.SessionEnded})
}
