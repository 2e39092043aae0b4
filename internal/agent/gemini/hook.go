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

// hookEvent is one of Gemini's events, and how to read it.
type hookEvent struct {
	name  string
	point agent.HookPoint
	read  func(payload, *agent.Hook)
}

// hookEvents is both what is registered and what Decode understands. PreCompress is neither: it
// fires before every request, compacting or not.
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

// payload has the fields of all events.
type payload struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`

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

// Decode implements agent.Adapter.
func (Adapter) Decode(data []byte) (agent.Hook, error) {
	var p payload
	if err := agent.Unmarshal(data, &p); err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read gemini's hook payload: %w", err)
	}
	if p.Event == "" || p.Session == "" {
		return agent.Hook{}, errors.New("cannot read gemini's hook payload: it lacks hook_event_name or session_id")
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(p.Transcript)); err == nil && p.Transcript != "" {
		p.Transcript = filepath.Join(dir, filepath.Base(p.Transcript)) // out of the overlay
	}
	hook := agent.Hook{EventName: p.Event, Session: p.Session, Transcript: p.Transcript, Dir: p.Dir, DeferBrief: true}
	for _, kind := range hookEvents() {
		if kind.name == p.Event {
			hook.Point = kind.point
			kind.read(p, &hook)
		}
	}
	if hook.Point == agent.SessionStart || hook.Point == agent.Prompt || hook.Point == agent.Stop {
		// So a kill of everything leaves little behind. A fault is told at the exit.
		_ = syncOverlay(os.Getenv(homeVariable))
	}
	return hook, nil
}

// sessionStarted carries no text: Gemini would put it before a headless prompt, which would then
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
	hook.SessionMayDiffer = true // The person may have used /resume.
}

// typedText is a prompt without what hooks put before it and the @files that follow it.
func typedText(prompt string) string {
	if strings.HasPrefix(prompt, contextStart) {
		_, prompt, _ = strings.Cut(prompt, contextEnd) // A hook's own angle brackets are escaped.
	}
	prompt, _, _ = strings.Cut(prompt, referencedFiles)
	prompt, _, _ = strings.Cut(prompt, "<system_note>")
	return strings.TrimSpace(prompt)
}

// stopped tells a turn's end from its failure, since Gemini fires the same hook after both.
func stopped(p payload, hook *agent.Hook) {
	if end, cutShort := earlyEnd(p.Transcript); cutShort {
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
	// sessionContextEnd ends the text with which the main conversation begins, and no subagent's.
	sessionContextEnd = "</session_context>"
	// summaryReply is the reply that Gemini puts in the model's mouth when it compacts.
	summaryReply = "Got it. Thanks for the additional context!"
)

// request is what a hook sees of a request to the model: only the messages that have text.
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

// summarized tells of the summary in a message, which may be joined to the conversation's opening.
func summarized(id, content string) protocol.Event {
	if i := strings.LastIndex(content, sessionContextEnd); i >= 0 {
		content = content[i+len(sessionContextEnd):]
	}
	return event.Summarized(id, digest(strings.TrimSpace(content)))
}

// withText adds text to the user's message at place, or the nearest before it. A message of its
// own would shift the rest, which Gemini maps back by position.
func withText(native []byte, place int, text string) *request {
	r := agent.Lenient[request](native)
	for i := min(place, len(r.Messages)-1); i >= 0; i-- {
		if r.Messages[i].Role == "user" {
			r.Messages[i].Content += "\n\n" + text
			return &r
		}
	}
	return nil
}

// diffAdvice is needed because Gemini's shell sets diff.external to an empty name.
const diffAdvice = "\nIn your shell `git diff` fails unless it has `--no-ext-diff`.\n"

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

// Encode implements agent.Adapter.
func (Adapter) Encode(hook agent.Hook, given agent.Answer) []byte {
	a := wireAnswer{Notice: given.Notice}
	switch {
	case hook.Point == agent.BeforeTool:
		a.Reason = cmp.Or(given.Deny, given.Ask)
	case hook.Point == agent.Stop && given.SendBack != "":
		a.Reason = agent.WithOwnPrefix(withDiffAdvice(given.SendBack)) // It comes back as a prompt.
	case given.Context == "" || !hook.CanInjectContext:
	case hook.Request != nil:
		a.Specific = wireSpecific{Event: hook.EventName, Request: withText(hook.Request.Raw, given.MessageIndex, withDiffAdvice(given.Context))}
	default:
		a.Specific = wireSpecific{Event: hook.EventName, Context: withDiffAdvice(given.Context)}
	}
	if a.Reason != "" {
		a.Decision = "deny"
	}
	return escapeNonASCII(agent.JSONLineUnlessZero(a))
}

func withDiffAdvice(text string) string {
	if strings.Contains(text, "git diff") {
		return text + diffAdvice
	}
	return text
}

// escapeNonASCII escapes the other characters: Gemini garbles one that two reads of the pipe divide.
func escapeNonASCII(encoded []byte) []byte {
	escaped := slices.Grow([]byte(nil), len(encoded))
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
