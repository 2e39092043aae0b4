package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// chat is OpenAI's Chat Completions API, as Cline, Copilot and Qwen use it.
type chat struct{}

type chatCall struct {
	Index    int          `json:"index"`
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type chatMessage struct {
	Role    string     `json:"role,omitempty"`
	Content content    `json:"content,omitempty"`
	Calls   []chatCall `json:"tool_calls,omitempty"`
}

type chatChoice struct {
	Index   int          `json:"index"`
	Message *chatMessage `json:"message,omitempty"`
	Delta   *chatMessage `json:"delta,omitempty"`
	Finish  string       `json:"finish_reason"`
}

type chatUsage struct {
	Input  int `json:"prompt_tokens"`
	Output int `json:"completion_tokens"`
	Total  int `json:"total_tokens"`
}

type chatCompletion struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int          `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   chatUsage    `json:"usage"`
}

type chatRequest struct {
	Model    string
	Stream   bool
	Messages []chatMessage
	Tools    []chatCall
}

func (r chatRequest) offers(tool string) bool {
	return slices.ContainsFunc(r.Tools, func(t chatCall) bool { return t.Function.Name == tool })
}

func (chat) decode(_ http.Header, body []byte) (Request, error) {
	var wire chatRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{Kind: Main, model: wire.Model, stream: wire.Stream}
	for i, message := range wire.Messages {
		if i == 0 && message.Role == "system" {
			continue
		}
		text := string(message.Content)
		for _, call := range message.Calls {
			text += call.Function.Arguments
		}
		request.Messages = append(request.Messages, text)
	}
	asks := func(phrase string) bool {
		return len(request.Messages) > 0 && strings.Contains(request.Messages[len(request.Messages)-1], phrase)
	}
	switch {
	case slices.ContainsFunc([]string{"<state_snapshot>", "detailed summary of the conversation", "Summarize this session"}, asks):
		request.Kind = Compact
	case len(wire.Tools) == 0:
		request.Kind = Side
	}
	return request, nil
}

func (chat) encode(w http.ResponseWriter, request Request, reply Reply, number int) {
	if reply.command != "" {
		reply.tool, reply.input = chatShell(request, reply.command)
	}
	message, choice := chatMessage{Role: "assistant", Content: content(reply.text)}, chatChoice{Finish: "stop"}
	if reply.tool != "" {
		message.Calls = []chatCall{{ID: fmt.Sprintf("call_%d", number), Type: "function", Function: chatFunction{reply.tool, toJSON(reply.input)}}}
		choice.Finish = "tool_calls"
	}
	completion := chatCompletion{
		ID: fmt.Sprintf("chatcmpl-%d", number), Object: "chat.completion", Created: number, Model: request.model,
		Usage: chatUsage{reply.tokens, outputTokens, reply.tokens + outputTokens},
	}
	if !request.stream {
		choice.Message = &message
		completion.Choices = []chatChoice{choice}
		sendJSON(w, http.StatusOK, completion)
		return
	}
	choice.Delta = &message
	completion.Object, completion.Choices = "chat.completion.chunk", []chatChoice{choice}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", toJSON(completion))
}

// chatShell calls whichever shell tool the request offers.
func chatShell(request Request, command string) (tool string, input any) {
	var wire chatRequest
	_ = json.Unmarshal(request.Body, &wire) // decode has already checked it.
	one := struct {
		Command     string `json:"command"`
		Description string `json:"description"`
	}{command, "a command"}
	switch {
	case wire.offers("run_commands"):
		return "run_commands", struct {
			Commands []string `json:"commands"`
		}{[]string{command}}
	case wire.offers("run_shell_command"):
		return "run_shell_command", one
	}
	return "bash", one
}
