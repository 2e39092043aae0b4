package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// responses is OpenAI's Responses API, as Codex uses it.
type responses struct{}

type responsesItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Role      string          `json:"role,omitempty"`
	Content   []responsesText `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Input     string          `json:"input,omitempty"`
}

type responsesText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func (responses) decode(header http.Header, body []byte) (Request, error) {
	var wire struct {
		Tools []offeredTool
		Input []struct {
			Content, Output content
			Arguments       json.RawMessage
			Input           string
			Tools           []offeredTool
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{Kind: Main}
	if header.Get("X-Openai-Subagent") != "" {
		request.Subagent = header.Get("Thread-Id")
	}
	request.tools = toolNames(wire.Tools)
	for _, item := range wire.Input {
		request.tools = append(request.tools, toolNames(item.Tools)...)
		request.Messages = append(request.Messages, string(item.Content)+string(item.Arguments)+item.Input+string(item.Output))
	}
	switch {
	case lastMessagesContain(request.Messages, "CONTEXT CHECKPOINT COMPACTION"):
		request.Kind = Compact
	case len(request.tools) == 0 || strings.Contains(request.Text(), "single-line task title"):
		request.Kind = Side
	}
	return request, nil
}

func (responses) encode(w http.ResponseWriter, request Request, reply Reply, number int) {
	reply = asCodexCall(reply, request.tools)
	send := func(name, fields string, values ...any) {
		sendEvent(w, name, json.RawMessage(fmt.Sprintf(`{"type":"`+name+`",`+fields+`}`, values...)))
	}
	send("response.created", `"response":{"id":"resp_%d"}`, number)
	send("response.output_item.done", `"item":%s`, toJSON(responsesOutput(reply, number)))
	send("response.completed", `"response":{"id":"resp_%d","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		number, reply.tokens, outputTokens, reply.tokens+outputTokens)
}

func responsesOutput(reply Reply, number int) responsesItem {
	if reply.tool == "" {
		return responsesItem{
			Type: "message", ID: fmt.Sprintf("msg_%d", number), Role: "assistant",
			Content: []responsesText{{Type: "output_text", Text: reply.text}},
		}
	}
	call := responsesItem{CallID: fmt.Sprintf("call_%d", number), Namespace: reply.namespace, Name: reply.tool}
	if text, freeForm := reply.input.(string); freeForm {
		call.Type, call.Input = "custom_tool_call", text
	} else {
		call.Type, call.Arguments = "function_call", toJSON(reply.input)
	}
	return call
}

const (
	// javaScriptTool is the tool through which Codex's default model calls most of the others.
	javaScriptTool = "exec"
	// How long Codex waits for a command before its call returns: the least and the most that it allows.
	backgroundYieldMillis, foregroundYieldMillis = 250, 30_000
)

// offeredTool is a tool in a request, or a namespace of tools.
type offeredTool struct {
	Name  string
	Tools []offeredTool
}

func toolNames(tools []offeredTool) (names []string) {
	for _, tool := range tools {
		names = append(append(names, tool.Name), toolNames(tool.Tools)...)
	}
	return names
}

type execInput struct {
	Command     string `json:"cmd"`
	YieldMillis int    `json:"yield_time_ms"`
}

// foregroundScript waits until its command has ended, so that replies stay in order on a slow machine.
const foregroundScript = `// @exec: {"yield_time_ms": 600000}
let result = await tools.exec_command(%s);
text(result.output);
while (result.session_id) {
  result = await tools.write_stdin({session_id: result.session_id, chars: ""});
  text(result.output);
}
text("Process exited with code " + result.exit_code);`

// asCodexCall turns a reply into a call of one of the offered tools.
func asCodexCall(reply Reply, offered []string) Reply {
	if reply.command != "" {
		input := execInput{reply.command, foregroundYieldMillis}
		if reply.background {
			input.YieldMillis = backgroundYieldMillis
		}
		reply.tool, reply.input = "exec_command", input
	}
	if reply.tool == "" || slices.Contains(offered, reply.tool) || !slices.Contains(offered, javaScriptTool) {
		return reply
	}
	name := reply.tool
	if reply.namespace != "" {
		name = reply.namespace + "__" + name
	}
	script := fmt.Sprintf("text(await tools.%s(%s));", name, toJSON(reply.input))
	if reply.command != "" && !reply.background {
		script = fmt.Sprintf(foregroundScript, toJSON(reply.input))
	}
	reply.namespace, reply.tool, reply.input = "", javaScriptTool, script
	return reply
}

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
