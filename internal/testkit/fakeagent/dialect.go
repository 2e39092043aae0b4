package fakeagent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"reanchor/internal/agent"
)

// dialect is all that differs between the agents.
type dialect interface {
	// findHooks returns the hooks of this launch and of the agent's settings, by event.
	findHooks(args []string) hookTable
	// handle runs the hooks for an event and writes its rows to the transcript.
	handle(c *conversation, e event) answer
}

func dialects() map[string]dialect {
	return map[string]dialect{"claude": claude{}, "codex": codex{}, "gemini": gemini{}, "opencode": opencode{}}
}

type eventKind int

const (
	sessionStarted eventKind = iota // text is startup, resume, fork or clear
	prompted                        // text is the prompt
	goalSet                         // text is the goal
	goalMet
	requesting
	replied // text is the model's reply, and tokens the context's size
	toolStarting
	toolEnded
	backgroundEnded
	compacting // text is auto or manual
	compacted
	subagentStarted // text is its task
	subagentEnded
	stopping // text is the last message
	interrupted
	failed
	sessionEnded // text is prompt_input_exit if the person left
)

type event struct {
	kind     eventKind
	text     string
	tokens   int
	call     *call
	failure  *failure
	sentBack bool // at a stop, a hook has refused an earlier one
}

// call is a call of a tool, with its result once it has one.
type call struct {
	ID    string
	Name  string
	Input json.RawMessage

	// These are read from the Input of a shell call, or of one that starts a subagent.
	command, task string
	background    bool

	output   string
	exit     int
	subagent string // the ID of the one that the call started
}

// failure is an API error.
type failure struct {
	status   int
	message  string
	resetsAt time.Time // when a usage limit ends
}

func (f *failure) Error() string { return f.message }

// answer combines the answers of one event's hooks.
type answer struct {
	context, notice string
	block           string    // why a call must not run, or why a turn must go on
	blockIsPrompt   bool      // the turn goes on with block as a new prompt
	guidance        string    // added to the request for a summary
	request         []message // replaces the messages of the next request
	exit            int       // the status with which a failure ends a headless agent, if not 1
}

func (a answer) merge(b answer) answer {
	a.context, a.block, a.notice, a.guidance = a.context+b.context, a.block+b.block, a.notice+b.notice, a.guidance+b.guidance
	if b.request != nil {
		a.request = b.request
	}
	return a
}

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
