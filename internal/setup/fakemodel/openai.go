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
