package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	beforeModel     = "BeforeModel"
	noResponse      = "[no response text]"
	referencedFiles = "--- Content from referenced files ---"
	contextStart    = "<hook_context>"
	contextEnd      = "</hook_context>"
)

type hookEvent struct {
	name  string
	point agent.HookPoint
	read  func(payload, *agent.Hook)
}

// hookEvents lists the events that are registered, and how Decode reads each. PreCompress is not used, because it
// fires before every request, whether or not Gemini compacts.
func hookEvents() []hookEvent {
	return []hookEvent{
		{"SessionStart", agent.SessionStart, sessionStarted},
		{"BeforeAgent", agent.Prompt, prompted},
		{beforeModel, agent.Other, modelRequested},
		{"BeforeTool", agent.BeforeTool, toolStarted},
		{"AfterTool", agent.AfterTool, toolEnded},
		{"AfterAgent", agent.Stop, stopped},
		{"Notification", agent.Other, notified},
		{"SessionEnd", agent.SessionEnd, sessionEnded},
	}
}

type payload struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	Time       string `json:"timestamp"`

	Source   string          `json:"source"`
	Reason   string          `json:"reason"`
	Prompt   string          `json:"prompt"`
	Response string          `json:"prompt_response"`
	Request  json.RawMessage `json:"llm_request"`

	Tool   string     `json:"tool_name"`
	Input  toolInput  `json:"tool_input"`
	Result toolResult `json:"tool_response"`
	MCP    struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`

	Notification string `json:"notification_type"`
	Message      string `json:"message"`
	Details      struct{ Type, Command string }
}

func (Adapter) Decode(data []byte) (agent.Hook, error) {
	var p payload
	if err := agent.Unmarshal(data, &p); err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read gemini's hook payload: %w", err)
	}
	if p.Event == "" || p.Session == "" {
		return agent.Hook{}, errors.New("cannot read gemini's hook payload: it lacks hook_event_name or session_id")
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(p.Transcript)); err == nil && p.Transcript != "" {
		p.Transcript = filepath.Join(dir, filepath.Base(p.Transcript)) // the path in the real home
	}
	hook := agent.Hook{EventName: p.Event, Session: p.Session, Transcript: p.Transcript, Dir: p.Dir, DeferBrief: true}
	for _, kind := range hookEvents() {
		if kind.name == p.Event {
			hook.Point = kind.point
			kind.read(p, &hook)
		}
	}
	if hook.Point == agent.AfterTool && hook.Tool.Command == "" {
		hook.Tool = withResult(hook.Tool, data)
	}
	if hook.Point == agent.SessionStart || hook.Point == agent.Prompt || hook.Point == agent.Stop {
		// Sync often, so that little is left in the overlay if everything is killed. Close reports any error.
		_ = syncOverlay(os.Getenv(homeVariable))
	}
	return hook, nil
}

type wireAnswer struct {
	Notice   string       `json:"systemMessage,omitempty"`
	Decision string       `json:"decision,omitempty"`
	Reason   string       `json:"reason,omitempty"`
	Specific wireSpecific `json:"hookSpecificOutput,omitzero"`
}

type wireSpecific struct {
	Event   string   `json:"hookEventName"`
	Context string   `json:"additionalContext,omitempty"`
	Request *request `json:"llm_request,omitempty"`
}

func (Adapter) Encode(hook agent.Hook, answer agent.Answer) []byte {
	a := wireAnswer{Notice: answer.Notice}
	switch {
	case hook.Point == agent.BeforeTool:
		a.Reason = cmp.Or(answer.Deny, answer.Ask)
	case hook.Point == agent.Stop && answer.SendBack != "":
		a.Reason = agent.WithOwnPrefix(withDiffAdvice(answer.SendBack)) // It comes back as a prompt.
	case answer.Context == "" || !hook.CanInjectContext:
	case hook.Request != nil:
		a.Specific = wireSpecific{Event: hook.EventName, Request: withText(hook.Request.Raw, answer.MessageIndex, withDiffAdvice(answer.Context))}
	default:
		a.Specific = wireSpecific{Event: hook.EventName, Context: withDiffAdvice(answer.Context)}
	}
	if a.Reason != "" {
		a.Decision = "deny"
	}
	return escapeNonASCII(agent.JSONLineUnlessZero(a))
}

// sessionStarted does not allow injected context. Gemini would put it before a headless prompt, which would then
// no longer be a /command, and drops it after /clear.
func sessionStarted(p payload, hook *agent.Hook) {
	hook.Events = event.List(event.SessionStarted(p.Transcript))
	switch p.Source {
	case "resume":
		hook.Events = append(hook.Events, event.Reset(protocol.Resume))
	case "clear":
		hook.Events = append(hook.Events, event.Reset(protocol.Clear))
	}
}

func prompted(p payload, hook *agent.Hook) {
	prompt := typedText(p.Prompt)
	// If several hooks refuse a stop, their reasons arrive as one prompt, each on its own line.
	byMachine := strings.Contains("\n"+prompt, "\n"+agent.OwnPrefix)
	hook.CanInjectContext, hook.Events = true, event.List(event.Prompted(prompt, byMachine))
	hook.SessionMayDiffer = true              // The person may have used /resume.
	at, _ := time.Parse(time.RFC3339, p.Time) // With no time, nothing is awaited.
	hook.Transcript = awaitResume(p.Transcript, at)
}

// typedText removes the context that hooks put before a prompt, and the @files that follow it.
func typedText(prompt string) string {
	if strings.HasPrefix(prompt, contextStart) {
		_, prompt, _ = strings.Cut(prompt, contextEnd) // A hook's own angle brackets are escaped.
	}
	prompt, _, _ = strings.Cut(prompt, referencedFiles)
	prompt, _, _ = strings.Cut(prompt, "<system_note>")
	return strings.TrimSpace(prompt)
}

// stopped distinguishes the end of a turn from its failure, because Gemini fires the same hook for both.
func stopped(p payload, hook *agent.Hook) {
	if end, endedEarly := earlyEnd(p.Transcript); endedEarly {
		hook.Point, hook.Events = agent.Failure, event.List(end)
		return
	}
	hook.Events = event.List(event.TurnEnded(strings.TrimPrefix(p.Response, noResponse), 0))
}

func notified(p payload, hook *agent.Hook) {
	if p.Notification == "ToolPermission" {
		hook.Events = event.List(event.DialogOpened("", p.Details.Type, strings.TrimSpace(p.Message+" "+p.Details.Command)))
	}
}

func sessionEnded(p payload, hook *agent.Hook) {
	if p.Reason != "clear" {
		hook.Events = event.List(event.SessionEnded(""))
	}
}

func digest(parts ...string) string { return text.Digest(strings.Join(parts, "\x00"))[:16] }

const (
	// sessionContextEnd ends the first message of the main conversation. Subagents do not have it.
	sessionContextEnd = "</session_context>"
	// summaryReply is the model's reply that Gemini itself inserts after a summary.
	summaryReply = "Got it. Thanks for the additional context!"
)

// request is the part of a model request that a hook sees. It has only the messages with text.
type request struct {
	Model    string          `json:"model,omitempty"`
	Config   json.RawMessage `json:"config,omitempty"`
	Messages []message       `json:"messages"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func modelRequested(p payload, hook *agent.Hook) {
	messages := agent.Lenient[request](p.Request).Messages
	if len(messages) == 0 || !strings.Contains(messages[0].Content, sessionContextEnd) {
		hook.Session = "" // A subagent's hooks have its parent's id, and must not take its brief.
		return
	}
	hook.CanInjectContext, hook.DeferBrief = true, false
	hook.Request = &agent.Request{Raw: p.Request}
	for i, m := range messages {
		if m.Role == "user" {
			hook.Request.LastMessageIndex = i
		}
		if i > 0 && i <= 2 && m == (message{"model", summaryReply}) {
			hook.Events = event.List(summarized("", messages[i-1].Content))
		}
	}
}

// summarized reports the summary in a message, which may begin with the session context.
func summarized(id, content string) protocol.Event {
	if i := strings.LastIndex(content, sessionContextEnd); i >= 0 {
		content = content[i+len(sessionContextEnd):]
	}
	return event.Summarized(id, digest(strings.TrimSpace(content)))
}

// withText appends text to the last user message at or before index. A new message would shift the others, which
// Gemini maps back by position.
func withText(raw []byte, index int, text string) *request {
	r := agent.Lenient[request](raw)
	for i := min(index, len(r.Messages)-1); i >= 0; i-- {
		if r.Messages[i].Role == "user" {
			r.Messages[i].Content += "\n\n" + text
			return &r
		}
	}
	return nil
}

// diffAdvice is needed because Gemini's shell sets diff.external to an empty name.
const diffAdvice = "\nIn your shell `git diff` fails unless it has `--no-ext-diff`.\n"

func withDiffAdvice(text string) string {
	if strings.Contains(text, "git diff") {
		return text + diffAdvice
	}
	return text
}

// escapeNonASCII is needed because Gemini garbles a character that is split between two reads of the pipe.
func escapeNonASCII(encoded []byte) []byte {
	escaped := slices.Grow([]byte(nil), len(encoded)) // It stays nil for an empty answer.
	for _, r := range string(encoded) {
		if r < utf8.RuneSelf {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
