package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// anthropic is the Messages API, as Claude Code and OpenCode use it.
type anthropic struct{}

// Verdict is the answer of Claude Code's /goal evaluator.
func Verdict(met bool, reason string) Reply {
	return Say(toJSON(struct {
		OK     bool   `json:"ok"`
		Reason string `json:"reason"`
	}{met, reason}))
}

type anthropicMessage struct {
	ID         string           `json:"id"`
	Type       string           `json:"type"`
	Role       string           `json:"role"`
	Model      string           `json:"model"`
	Content    []anthropicBlock `json:"content"`
	StopReason string           `json:"stop_reason,omitempty"`
	Usage      anthropicUsage   `json:"usage"`
}

type anthropicBlock struct {
	Type  string  `json:"type"`
	Text  *string `json:"text,omitempty"`
	ID    string  `json:"id,omitempty"`
	Name  string  `json:"name,omitempty"`
	Input any     `json:"input,omitempty"`
}

type anthropicUsage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

type anthropicDelta struct {
	Type        string `json:"type,omitempty"`
	Text        string `json:"text,omitempty"`
	PartialJSON string `json:"partial_json,omitempty"`
	StopReason  string `json:"stop_reason,omitempty"`
}

type anthropicEvent struct {
	Type    string           `json:"type"`
	Index   int              `json:"index"`
	Message anthropicMessage `json:"message,omitzero"`
	Block   anthropicBlock   `json:"content_block,omitzero"`
	Delta   anthropicDelta   `json:"delta,omitzero"`
	Usage   anthropicUsage   `json:"usage,omitzero"`
}

type bashInput struct {
	Command    string `json:"command"`
	Background bool   `json:"run_in_background,omitempty"`
}

func (anthropic) decode(header http.Header, body []byte) (Request, error) {
	var wire struct {
		Model    string
		Stream   bool
		System   content
		Tools    []struct{}
		Messages []struct{ Content content }
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{Kind: Main, Subagent: header.Get("X-Claude-Code-Agent-Id"), model: wire.Model, stream: wire.Stream}
	request.opencode = strings.HasPrefix(header.Get("User-Agent"), "opencode")
	if header.Get("X-Parent-Session-Id") != "" {
		request.Subagent = header.Get("X-Session-Id")
	}
	for _, message := range wire.Messages {
		request.Messages = append(request.Messages, string(message.Content))
	}
	switch {
	case lastMessagesContain(request.Messages, "create a detailed summary of"),
		len(wire.Tools) == 0 && lastMessagesContain(request.Messages, "Here is the conversation so far:"):
		request.Kind = Compact
	case strings.Contains(string(wire.System), "You are evaluating a stop-condition hook"):
		request.Kind = Evaluator
	case len(wire.Tools) == 0:
		request.Kind = Side
	}
	return request, nil
}

func (anthropic) encode(w http.ResponseWriter, request Request, reply Reply, number int) {
	switch {
	case reply.command == "":
	case request.opencode && reply.background: // Its shell tool always waits.
		reply.tool, reply.input = "bash", bashInput{Command: "(" + reply.command + ") >/dev/null 2>&1 &"}
	case request.opencode:
		reply.tool, reply.input = "bash", bashInput{Command: reply.command}
	default:
		reply.tool, reply.input = "Bash", bashInput{reply.command, reply.background}
	}
	// A stream opens with an empty block, which the delta fills.
	block := anthropicBlock{Type: "text", Text: &reply.text}
	empty := anthropicBlock{Type: "text", Text: new(string)}
	delta := anthropicDelta{Type: "text_delta", Text: reply.text}
	stop := "end_turn"
	if reply.tool != "" {
		block = anthropicBlock{Type: "tool_use", ID: fmt.Sprintf("toolu_%06d", number), Name: reply.tool, Input: reply.input}
		empty = anthropicBlock{Type: block.Type, ID: block.ID, Name: block.Name, Input: struct{}{}}
		delta = anthropicDelta{Type: "input_json_delta", PartialJSON: toJSON(reply.input)}
		stop = "tool_use"
	}
	message := anthropicMessage{
		ID: fmt.Sprintf("msg_%06d", number), Type: "message", Role: "assistant", Model: request.model,
		Content: []anthropicBlock{}, Usage: anthropicUsage{Input: reply.tokens, Output: outputTokens},
	}
	if !request.stream {
		message.Content, message.StopReason = []anthropicBlock{block}, stop
		sendJSON(w, http.StatusOK, message)
		return
	}
	for _, event := range []anthropicEvent{
		{Type: "message_start", Message: message},
		{Type: "content_block_start", Block: empty},
		{Type: "content_block_delta", Delta: delta},
		{Type: "content_block_stop"},
		{Type: "message_delta", Delta: anthropicDelta{StopReason: stop}, Usage: message.Usage},
		{Type: "message_stop"},
	} {
		sendEvent(w, event.Type, event)
	}
}

func countTokens(w http.ResponseWriter, _ *http.Request) {
	sendJSON(w, http.StatusOK, anthropicUsage{Input: defaultTokens})
}
