package gemini

import (
	"encoding/json"
	"strings"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

const (
	// opening ends the text with which the main conversation begins, and no subagent's.
	opening = "</session_context>"
	// afterSummary is the reply that Gemini puts in the model's mouth when it compacts.
	afterSummary = "Got it. Thanks for the additional context!"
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

func requested(p payload, hook *agent.Hook) {
	messages := agent.Lenient[request](p.Request).Messages
	if len(messages) == 0 || !strings.Contains(messages[0].Content, opening) {
		hook.Session = "" // A subagent's hooks have its parent's id, and must not take its brief.
		return
	}
	hook.CanInjectContext, hook.DeferBrief = true, false
	hook.Request = &agent.Request{Raw: p.Request}
	for i, m := range messages {
		if m.Role == "user" {
			hook.Request.LastMessageIndex = i
		}
		if i > 0 && i <= 2 && m == (message{"model", afterSummary}) {
			hook.Events = []protocol.Event{summarized("", messages[i-1].Content)}
		}
	}
}

// summarized tells of the summary in a message, which may be joined to the conversation's opening.
func summarized(id, content string) protocol.Event {
	if i := strings.LastIndex(content, opening); i >= 0 {
		content = content[i+len(opening):]
	}
	return protocol.Event{Kind: protocol.Summarized, ID: id, Digest: digest(strings.TrimSpace(content))}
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
