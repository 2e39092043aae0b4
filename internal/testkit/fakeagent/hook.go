package fakeagent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"reanchor/internal/agent"
)

// hookTable has each event's hooks, in the form that Claude Code, Codex and Gemini CLI share.
type hookTable map[string][]hookGroup

func (t hookTable) add(more hookTable) {
	for event, groups := range more {
		t[event] = append(t[event], groups...)
	}
}

type hookGroup struct{ Hooks []hook }

type hook struct {
	// Command is for a shell, unless there are Args.
	Command   string
	Args      []string
	OnFailure string
	// AsyncRewake marks the hook that wakes an idle screen, which this agent does not run.
	AsyncRewake bool
}

func homePath(name string) string { return filepath.Join(os.Getenv("HOME"), name) }

// readSettings returns the files' contents. A missing file is empty.
func readSettings(paths ...string) (documents []string) {
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		documents = append(documents, string(data))
	}
	return documents
}

// parseHooks joins the hooks of JSON documents.
func parseHooks(documents ...string) hookTable {
	all := hookTable{}
	for _, document := range documents {
		settings := agent.Lenient[struct {
			Hooks           hookTable
			DisableAllHooks bool
		}]([]byte(document))
		if settings.DisableAllHooks {
			return nil
		}
		all.add(settings.Hooks)
	}
	return all
}

// payload has the fields that Claude Code, Codex and Gemini CLI send to a hook.
type payload struct {
	Event           string `json:"hook_event_name"`
	Session         string `json:"session_id"`
	Transcript      string `json:"transcript_path"`
	Dir             string `json:"cwd"`
	Subagent        string `json:"agent_id,omitempty"`
	SubagentType    string `json:"agent_type,omitempty"`
	AgentTranscript string `json:"agent_transcript_path,omitempty"`

	Source      string `json:"source,omitempty"`
	Reason      string `json:"reason,omitempty"`
	Trigger     string `json:"trigger,omitempty"`
	Prompt      string `json:"prompt,omitempty"`
	LastMessage string `json:"last_assistant_message,omitempty"`
	SentBack    bool   `json:"stop_hook_active,omitempty"`

	Tool     string          `json:"tool_name,omitempty"`
	Call     string          `json:"tool_use_id,omitempty"`
	Input    json.RawMessage `json:"tool_input,omitempty"`
	Response json.RawMessage `json:"tool_response,omitempty"`
	Error    string          `json:"error,omitempty"`

	GeminiResponse string         `json:"prompt_response,omitempty"`
	GeminiRequest  *geminiRequest `json:"llm_request,omitempty"`
}

func toolPayload(event string, call *call) payload {
	return payload{Event: event, Tool: call.Name, Call: call.ID, Input: call.Input}
}

func parseAnswer(output []byte) answer {
	var wire struct {
		SystemMessage, Reason string
		HookSpecificOutput    struct {
			AdditionalContext, PermissionDecisionReason string
			Request                                     geminiRequest `json:"llm_request"`
		}
	}
	if json.Unmarshal(output, &wire) != nil {
		return answer{guidance: string(output)} // The hook before a compaction answers in plain text.
	}
	specific := wire.HookSpecificOutput
	return answer{
		context: specific.AdditionalContext, block: cmp.Or(specific.PermissionDecisionReason, wire.Reason),
		notice: wire.SystemMessage, request: specific.Request.Messages,
	}
}
