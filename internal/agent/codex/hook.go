package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

type payload struct {
	Event           string          `json:"hook_event_name"`
	Session         string          `json:"session_id"`
	Transcript      string          `json:"transcript_path"`
	Dir             string          `json:"cwd"` // for a command, its own working directory
	Agent           string          `json:"agent_id"`
	AgentType       string          `json:"agent_type"`
	AgentTranscript string          `json:"agent_transcript_path"`
	Source          string          `json:"source"`
	Prompt          string          `json:"prompt"`
	LastMessage     string          `json:"last_assistant_message"`
	Tool            string          `json:"tool_name"`
	Call            string          `json:"tool_use_id"`
	Input           json.RawMessage `json:"tool_input"`
	Response        json.RawMessage `json:"tool_response"`
}

func (Adapter) Decode(data []byte) (agent.Hook, error) {
	var p payload
	if err := agent.Unmarshal(data, &p); err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read codex's hook payload: %w", err)
	}
	if p.Event == "" {
		return agent.Hook{}, errors.New("cannot read codex's hook payload: it has no hook_event_name")
	}
	hook := agent.Hook{
		EventName: p.Event, Session: p.Session, Subagent: p.subagent(),
		Transcript: cmp.Or(p.AgentTranscript, p.Transcript), Dir: p.Dir,
	}
	switch p.Event {
	case "SessionStart":
		hook.Point, hook.CanInjectContext, hook.Events = agent.SessionStart, true, p.sessionStarted()
	case "UserPromptSubmit":
		hook.Point, hook.CanInjectContext, hook.Events = agent.Prompt, true, p.prompted()
	case "PreToolUse":
		hook.Point, hook.CanInjectContext, hook.Events = agent.BeforeTool, true, p.toolStarted()
		hook.Tool = p.call()
	case "PostToolUse":
		hook.Point, hook.CanInjectContext, hook.Events = agent.AfterTool, true, p.toolEnded()
		hook.Tool = p.call()
		hook.Tool.Output = p.Response
	case "PermissionRequest":
		hook.Events = p.permissionDialog()
	case "PreCompact":
		hook.Point, hook.Events = agent.BeforeCompaction, event.List(event.Of(protocol.Compacting))
	case "PostCompact":
		// For a subagent this is the only sign: no SessionStart follows.
		hook.Point, hook.Events = agent.AfterCompaction, event.List(event.Reset(protocol.Compaction))
	case "SubagentStart":
		hook.Point, hook.CanInjectContext = agent.SubagentStart, true
		hook.Events = event.List(event.SubagentStarted(p.AgentType, ""))
	case "SubagentStop":
		hook.Point, hook.Events = agent.SubagentStop, event.List(event.Of(protocol.SubagentEnded))
	case "Stop":
		hook.Point, hook.Events = agent.Stop, event.List(event.TurnEnded(p.LastMessage, 0))
		if lastPlan(p.Transcript) != "" { // A dialog follows a turn that proposed a plan.
			hook.Events = append(hook.Events, event.DialogOpened("", "plan", "Implement this plan?"))
		}
	case "SessionEnd":
		// The payload is the same whether the person left or a turn failed.
		hook.Point, hook.Events = agent.SessionEnd, event.List(event.SessionEnded(""))
	}
	return hook, nil
}

func (Adapter) Encode(hook agent.Hook, answer agent.Answer) []byte {
	return agent.EncodeAnswer(hook, answer)
}

// subagent returns the subagent's id, or "" in the main conversation. A reviewer's hooks have no agent id, but its
// rollout is named after a thread that is not the session.
func (p payload) subagent() string {
	name := strings.TrimSuffix(filepath.Base(p.Transcript), ".jsonl")
	thread := name[max(0, len(name)-threadIDLength):]
	if p.Agent == "" && isThreadID(thread) && !strings.Contains(name, p.Session) {
		return thread
	}
	return p.Agent
}

// sessionStarted also reports a rewind, which appears as a resume in a new rollout.
func (p payload) sessionStarted() []protocol.Event {
	events := agent.SessionEvents(p.Transcript, p.Source)
	if p.Source != "resume" && p.Source != "fork" {
		return events
	}
	past := readOrigin(p.Transcript)
	if p.Source == "fork" {
		events[0].Parent = past.ForkedFrom
	}
	for _, dropped := range past.droppedPrompts(p.Transcript, p.Session) {
		events = append(events, event.Branched(dropped))
	}
	return events
}

func (p payload) prompted() []protocol.Event {
	if answers := lateAnswers(p.Prompt); answers != nil && p.subagent() == "" {
		return answers
	}
	if p.Agent != "" {
		return event.List(event.SubagentStarted(p.AgentType, p.Prompt))
	}
	prompt := event.Prompted(p.Prompt, p.subagent() != "" || isMachinePrompt(p.Prompt))
	if p.subagent() == "" && p.Prompt == planApproval {
		if plan := lastPlan(p.Transcript); plan != "" {
			return event.List(prompt, event.Planned(plan, ""))
		}
	}
	return event.List(prompt)
}

// permissionDialog reports a request for approval, unless a reviewing model decides it.
func (p payload) permissionDialog() []protocol.Event {
	if cmp.Or(currentTurn(p.Transcript).Reviewer, "user") != "user" {
		return nil
	}
	what := cmp.Or(p.input().Command, string(p.Input))
	if p.Tool == "apply_patch" {
		var paths []string
		for _, edit := range patchedFiles(what, p.Dir) {
			paths = append(paths, edit.Path)
		}
		what = strings.Join(paths, ", ")
	}
	return event.List(event.DialogOpened("", p.Tool, what))
}

// planApproval is what Codex submits when the person accepts a proposed plan.
const planApproval = "Implement the plan."

// isMachinePrompt recognises our own prompts, and those that Codex writes for /init and /review.
func isMachinePrompt(prompt string) bool {
	return text.HasAnyPrefix(prompt, agent.OwnPrefix,
		"Generate a file named AGENTS.md that serves as a contributor guide",
		"Review the current code changes (staged, unstaged, and untracked files)",
		"Review the code changes against the base branch '",
		"Review the code changes introduced by commit ")
}
