package fakeagent

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"reanchor/internal/agent"
)

// opencode is OpenCode together with reanchor's plugin, whose JavaScript only the real one runs.
type opencode struct{}

// The plugin has one hook for all events. It denies a call whose hook fails.
const opencodeEvents, opencodeBeforeTool = "any", "tool.before"

// pluginSettings are written at the top of the plugin.
type pluginSettings struct {
	Hook    []string
	Opening struct{ Prompt string }
}

func findPlugins() (all []pluginSettings) {
	paths := []string{homePath(".config/opencode/plugins/reanchor.js"), ".opencode/plugins/reanchor.js"}
	for _, address := range agent.Lenient[struct{ Plugin []string }]([]byte(os.Getenv("OPENCODE_CONFIG_CONTENT"))).Plugin {
		paths = append(paths, strings.TrimPrefix(address, "file://"))
	}
	for _, plugin := range readSettings(paths...) {
		_, settings, _ := strings.Cut(plugin, "const settings = ")
		settings, _, _ = strings.Cut(settings, "\n")
		all = append(all, agent.Lenient[pluginSettings]([]byte(settings)))
	}
	return all
}

// openingPrompt returns the prompt that the plugin submits on a resumed screen.
func openingPrompt() (prompt string) {
	for _, plugin := range findPlugins() {
		prompt += plugin.Opening.Prompt
	}
	return prompt
}

func (opencode) findHooks([]string) hookTable {
	hooks := hookTable{}
	for _, plugin := range findPlugins() {
		if line := plugin.Hook; line != nil {
			hooks[opencodeEvents] = append(hooks[opencodeEvents], hookGroup{[]hook{{Command: line[0], Args: line[1:]}}})
			hooks[opencodeBeforeTool] = append(hooks[opencodeBeforeTool], hookGroup{[]hook{{Command: line[0], Args: line[1:], OnFailure: "block"}}})
		}
	}
	return hooks
}

type opencodePayload struct {
	Event   string `json:"event"`
	Session string `json:"session"`
	Dir     string `json:"dir"`
	Source  string `json:"source,omitempty"`
	Parent  string `json:"parent,omitempty"`
	Text    string `json:"text,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Call    string `json:"call,omitempty"`

	Input    json.RawMessage `json:"input,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	Usage    json.RawMessage `json:"usage,omitempty"`
	Error    json.RawMessage `json:"error,omitempty"`
}

func (opencode) handle(c *conversation, e event) answer {
	name, sent := map[eventKind]string{
		sessionStarted: "session.start", prompted: "prompt", requesting: "request", toolStarting: opencodeBeforeTool, toolEnded: "tool.after",
		compacting: "compacting", compacted: "compacted", stopping: "stop", interrupted: "interrupted", failed: "failed", sessionEnded: "session.end",
	}[e.kind]
	if !sent {
		return answer{}
	}
	p := opencodePayload{Event: name, Session: c.Session, Dir: c.dir, Text: e.text}
	if e.kind == toolStarting || e.kind == stopping { // Each request is counted once.
		p.Usage = fmt.Appendf(nil, `{"id":"%d","window":192000,"tokens":{"input":%d}}`, c.totalTokens, c.tokens)
	} else if e.call != nil {
		p.Usage = fmt.Appendf(nil, `{"window":192000,"tokens":{"input":%d}}`, c.tokens)
	}
	switch {
	case e.kind == sessionStarted:
		p.Source, p.Parent, p.Text = e.text, c.forkedFrom, ""
	case e.call != nil:
		p.Tool, p.Call, p.Input, p.Text = strings.ToLower(e.call.Name), e.call.ID, e.call.Input, e.call.output
		p.Metadata = fmt.Appendf(nil, `{"exit":%d}`, e.call.exit)
	case e.failure != nil:
		p.Error = fmt.Appendf(nil, `{"name":"APIError","data":{"statusCode":%d,"message":%s,"responseBody":"{\"error\":{\"resets_at\":%d}}"}}`,
			e.failure.status, toJSON(e.failure.message), e.failure.resetsAt.Unix())
	}
	if name != opencodeBeforeTool {
		name = opencodeEvents
	}
	return c.runHooks(name, toJSON(p), func(output []byte) answer {
		answered := agent.Lenient[struct{ Context, Notice, Deny, SendBack, Guidance string }](output)
		return answer{context: answered.Context, notice: answered.Notice, block: answered.Deny + answered.SendBack, guidance: answered.Guidance}
	})
}
