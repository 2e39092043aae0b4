package fakeagent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"time"

	"reanchor/internal/agent"
)

// request is one of Anthropic's Messages API, which every dialect uses here.
type request struct {
	System   string     `json:"system,omitempty"`
	Messages []message  `json:"messages"`
	Tools    []struct{} `json:"tools,omitempty"`
}

// reply is a text or a call.
type reply struct {
	text   string
	call   *call
	tokens int
}

// askModel sends a request to the scripted model. An error of the provider's is a *failure.
func (c *conversation) askModel(ctx context.Context, r request) (reply, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("ANTHROPIC_BASE_URL")+"/v1/messages", bytes.NewReader(toJSON(r)))
	must(err)
	post.Header.Set("X-Claude-Code-Agent-Id", c.subagent)
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	var body struct {
		Content []struct {
			Text string
			call
		}
		Usage struct {
			Input int `json:"input_tokens"`
		}
		Error struct {
			Message  string
			ResetsAt int64 `json:"resets_at"`
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil {
		return reply{}, err
	}
	if response.StatusCode != http.StatusOK {
		return reply{}, &failure{response.StatusCode, body.Error.Message, time.Unix(body.Error.ResetsAt, 0)}
	}
	next := reply{text: body.Content[0].Text, tokens: body.Usage.Input}
	if call := &body.Content[0].call; call.Name != "" {
		input := agent.Lenient[struct {
			Command, Prompt, Message string
			Background               bool `json:"run_in_background"`
		}](call.Input)
		next.call, call.command, call.background = call, input.Command, input.Background
		if call.Name == "Agent" || call.Name == "spawn_agent" {
			call.task = cmp.Or(input.Prompt, input.Message)
		}
	}
	return next, nil
}
