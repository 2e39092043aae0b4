package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// gemini is Google's generateContent API, as Gemini CLI uses it.
type gemini struct{}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text     string      `json:"text,omitempty"`
	Call     *geminiCall `json:"functionCall,omitempty"`
	Response *struct {
		Response struct{ Output, Error string }
	} `json:"functionResponse,omitempty"`
}

type geminiCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type geminiShell struct {
	Command    string `json:"command"`
	Background bool   `json:"is_background,omitempty"`
}

func (gemini) decode(header http.Header, body []byte) (Request, error) {
	var wire struct {
		Contents []geminiContent
		Tools    []struct{ FunctionDeclarations []geminiCall }
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{Kind: Side, stream: header.Get("Accept") == "text/event-stream"}
	for _, content := range wire.Contents {
		var texts []string
		for _, part := range content.Parts {
			switch {
			case part.Call != nil:
				texts = append(texts, string(part.Call.Args))
			case part.Response != nil:
				texts = append(texts, part.Response.Response.Output+part.Response.Response.Error)
			default:
				texts = append(texts, part.Text)
			}
		}
		request.Messages = append(request.Messages, strings.Join(texts, "\n"))
	}
	for _, tool := range wire.Tools {
		for _, function := range tool.FunctionDeclarations {
			request.Kind = Main
			if function.Name == "complete_task" {
				request.Subagent = "subagent" // Requests do not say which one.
			}
		}
	}
	if request.Kind == Side && lastMessagesContain(request.Messages, "generate the updated <state_snapshot>") {
		request.Kind = Compact
	}
	return request, nil
}

func (gemini) encode(w http.ResponseWriter, request Request, reply Reply, number int) {
	switch {
	case reply.command != "":
		reply.tool, reply.input = "run_shell_command", geminiShell{reply.command, reply.background}
	case reply.tool == "" && request.Subagent != "":
		// A subagent can end only by this call.
		reply.tool, reply.input = "complete_task", json.RawMessage(`{"result":{"response":`+toJSON(reply.text)+`}}`)
	case lastMessagesContain(request.Messages, "Critically evaluate the <state_snapshot>"):
		reply.text = request.Messages[len(request.Messages)-2] // Repeat the summary unchanged.
	}
	part := geminiPart{Text: reply.text}
	if reply.tool != "" {
		part = geminiPart{Call: &geminiCall{fmt.Sprintf("call_%d", number), reply.tool, json.RawMessage(toJSON(reply.input))}}
	}
	response := fmt.Sprintf(`{"candidates":[{"content":%s,"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`,
		toJSON(geminiContent{"model", []geminiPart{part}}), reply.tokens, outputTokens, reply.tokens+outputTokens)
	if !request.stream {
		sendJSON(w, http.StatusOK, json.RawMessage(response))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", response)
}
