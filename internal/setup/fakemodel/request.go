package fakemodel

import (
	"encoding/json"
	"strings"
)

// Kind says what a request is for.
type Kind string

// The kinds of request.
const (
	Main      Kind = "main"      // the next step of a conversation
	Compact   Kind = "compact"   // the summary that replaces a conversation
	Evaluator Kind = "evaluator" // whether a /goal is met
	Side      Kind = "side"      // a title and the like
)

// Request is what the model was sent.
type Request struct {
	Kind Kind
	// Subagent identifies the subagent that asks. It is empty for the main conversation.
	Subagent string
	// Messages is the conversation's text, without the system prompt and the tools' schemas.
	Messages []string
	Body     []byte

	model  string
	stream bool
	// opencode is set for OpenCode, whose tools have other names.
	opencode bool
	// tools names the tools that Codex lets the model call directly.
	tools []string
}

// Text returns the whole conversation.
func (r Request) Text() string { return strings.Join(r.Messages, "\n") }

// Requests is a record of requests, oldest first.
type Requests []Request

// Of returns the requests of one kind.
func (rs Requests) Of(kind Kind) Requests {
	return rs.where(func(r Request) bool { return r.Kind == kind })
}

// Parent returns the main conversation's requests.
func (rs Requests) Parent() Requests {
	return rs.where(func(r Request) bool { return r.Subagent == "" })
}

// Subagents returns the subagents' requests.
func (rs Requests) Subagents() Requests {
	return rs.where(func(r Request) bool { return r.Subagent != "" })
}

// AfterCompaction returns each conversation's first Main request after each of its compactions.
func (rs Requests) AfterCompaction() Requests {
	compacted := map[string]bool{}
	return rs.where(func(r Request) bool {
		first := r.Kind == Main && compacted[r.Subagent]
		if r.Kind == Main || r.Kind == Compact {
			compacted[r.Subagent] = r.Kind == Compact
		}
		return first
	})
}

func (rs Requests) where(keep func(Request) bool) Requests {
	var kept Requests
	for _, r := range rs {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// lastMessagesContain reports whether one of the last two messages contains phrase. An agent may
// follow its instruction with a reminder.
func lastMessagesContain(messages []string, phrase string) bool {
	return strings.Contains(strings.Join(messages[max(0, len(messages)-2):], "\n"), phrase)
}

// content is the text of what the APIs send as either a string or a list of blocks.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var blocks []struct {
		Text    string          `json:"text"`
		Input   json.RawMessage `json:"input"`
		Content content         `json:"content"`
	}
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		texts[i] = block.Text + string(block.Input) + string(block.Content)
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}
