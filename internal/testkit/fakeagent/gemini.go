package fakeagent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	geminiContextPrefix = "<session_context></session_context>"
	geminiSummaryReply  = "Got it. Thanks for the additional context!"
)

// gemini is Gemini CLI, which has no hook for a compaction and stores nothing that a hook adds to a request.
type gemini struct{}

type geminiRequest struct {
	Messages []message `json:"messages"`
}

func (gemini) findHooks([]string) hookTable {
	home := filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), os.Getenv("HOME")), ".gemini")
	extensions, err := filepath.Glob(filepath.Join(home, "extensions/*/hooks/hooks.json"))
	must(err)
	return parseHooks(readSettings(append(extensions, filepath.Join(home, "settings.json"), ".gemini/settings.json")...)...)
}

func (d gemini) handle(c *conversation, e event) answer {
	switch e.kind {
	case sessionStarted:
		return c.sendHook(payload{Event: "SessionStart", Source: e.text})
	case prompted:
		defer c.writeTranscript(`"id":%s,"type":"user","content":[{"text":%s}]`, newID(), e.text)
		return c.sendHook(payload{Event: "BeforeAgent", Prompt: e.text})
	case requesting:
		messages := slices.Clone(c.Messages)
		messages[0].Content = geminiContextPrefix + messages[0].Content
		return c.sendHook(payload{Event: "BeforeModel", GeminiRequest: &geminiRequest{messages}})
	case replied:
		text, calls := e.text, []byte("[]")
		if e.call != nil {
			text, calls = "", d.storedCall(e.call, "scheduled")
		}
		c.writeTranscript(`"id":%s,"type":"gemini","model":"fake","content":%s,"toolCalls":%s,"tokens":{"input":%s,"total":%[5]s}`,
			d.messageID(e.call), text, json.RawMessage(calls), e.tokens)
	case toolStarting:
		return c.sendHook(d.toolPayload("BeforeTool", e.call))
	case toolEnded:
		p := d.toolPayload("AfterTool", e.call)
		p.Response = fmt.Appendf(nil, `{"llmContent":%s}`, d.output(e.call))
		defer c.writeTranscript(`"id":%s,"type":"gemini","model":"fake","toolCalls":%s`, d.messageID(e.call), json.RawMessage(d.storedCall(e.call, "success")))
		return c.sendHook(p)
	case compacted:
		c.writeTranscript(`"id":%s,"type":"user","content":[{"text":%s}]`, newID(), c.Messages[0].Content)
		c.writeTranscript(`"id":%s,"type":"gemini","content":[{"text":%s}]`, newID(), geminiSummaryReply)
		c.writeTranscript(`"$patch":{"removeIds":["all before"]}`)
		c.add(message{Role: "model", Content: geminiSummaryReply})
	case stopping:
		answered := c.sendHook(payload{Event: "AfterAgent", GeminiResponse: e.text})
		answered.blockIsPrompt = true
		return answered
	case failed:
		// No hook runs. It leaves a report, and exits with the low byte of the status.
		report := filepath.Join(os.TempDir(), "gemini-client-error-Turn.run-"+time.Now().Format(time.RFC3339Nano)+".json")
		must(os.WriteFile(report, fmt.Appendf(nil, `{"error":{"message":%s}}`, toJSON(e.failure.message)), 0o600))
		return answer{exit: e.failure.status & 0xff}
	case sessionEnded:
		return c.sendHook(payload{Event: "SessionEnd", Reason: e.text})
	}
	return answer{}
}

func (gemini) toolPayload(event string, call *call) payload {
	p := payload{Event: event, Tool: call.Name, Input: call.Input}
	if call.command != "" {
		p.Tool = "run_shell_command"
	}
	return p
}

// messageID is the same for the row that starts a call and for the row with its result, which replaces it.
func (gemini) messageID(call *call) string {
	if call == nil {
		return newID()
	}
	return call.ID
}

func (gemini) output(call *call) []byte {
	return toJSON(fmt.Sprintf("Output: %s\nExit Code: %d", call.output, call.exit))
}

func (d gemini) storedCall(call *call, status string) []byte {
	return fmt.Appendf(nil, `[{"id":%q,"name":%q,"args":%s,"status":%q,"result":[{"functionResponse":{"response":{"output":%s}}}]}]`,
		call.ID, d.toolPayload("", call).Tool, call.Input, status, d.output(call))
}
