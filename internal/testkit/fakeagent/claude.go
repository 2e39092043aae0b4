package fakeagent

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
)

type claude struct{}

func (claude) findHooks(args []string) hookTable {
	documents := readSettings(homePath(".claude/settings.json"), ".claude/settings.json", ".claude/settings.local.json")
	for _, dir := range flagValues(args, "--plugin-dir") {
		documents = append(documents, readSettings(filepath.Join(dir, "hooks/hooks.json"))...)
	}
	for _, arg := range args {
		if settings, found := strings.CutPrefix(arg, "--settings="); found {
			documents = append(documents, settings)
		}
	}
	return parseHooks(documents...)
}

func (d claude) handle(c *conversation, e event) answer {
	switch e.kind {
	case sessionStarted:
		return c.sendHook(payload{Event: "SessionStart", Source: e.text})
	case prompted:
		defer c.writeTranscript(`"type":"user","parentUuid":%s,"promptSource":"typed","message":{"content":%s}`, newID(), e.text)
		return c.sendHook(payload{Event: "UserPromptSubmit", Prompt: e.text})
	case goalSet:
		return c.sendHook(payload{Event: "UserPromptSubmit", Prompt: "/goal " + e.text})
	case goalMet:
		c.writeTranscript(`"type":"attachment","attachment":{"type":"goal_status","met":true}`)
	case replied:
		content := toJSON(e.text)
		if e.call != nil {
			content = fmt.Appendf(nil, `[{"type":"tool_use","id":%q,"name":%q,"input":%s}]`, e.call.ID, e.call.Name, e.call.Input)
		}
		c.writeTranscript(`"type":"assistant","message":{"id":%s,"model":"fake","content":%s,"usage":{"input_tokens":%s}}`,
			newID(), json.RawMessage(content), e.tokens)
	case toolStarting:
		return c.sendHook(toolPayload("PreToolUse", e.call))
	case toolEnded:
		defer d.writeResult(c, e.call)
		return c.sendHook(d.result(e.call))
	case backgroundEnded:
		const notification = `<task-notification><task-id>task-%s</task-id><tool-use-id>%[1]s</tool-use-id><status>completed</status>` +
			`<summary>Background command "it" ended with exit code %d</summary></task-notification>`
		c.writeTranscript(`"type":"queue-operation","operation":"enqueue","content":%s`, fmt.Sprintf(notification, e.call.ID, e.call.exit))
	case compacting:
		return c.sendHook(payload{Event: "PreCompact", Trigger: e.text})
	case compacted:
		answered := c.sendHook(payload{Event: "SessionStart", Source: "compact"}).merge(c.sendHook(payload{Event: "PostCompact", Trigger: e.text}))
		c.writeTranscript(`"type":"system","subtype":"compact_boundary"`)
		return answered
	case subagentStarted:
		defer c.writeTranscript(`"type":"user","isSidechain":true,"message":{"content":%s}`, e.text)
		return c.sendHook(payload{Event: "SubagentStart"})
	case subagentEnded:
		return c.sendHook(payload{Event: "SubagentStop"})
	case stopping:
		return c.sendHook(payload{Event: "Stop", LastMessage: e.text, SentBack: e.sentBack})
	case interrupted:
		c.writeTranscript(`"type":"user","message":{"content":"[Request interrupted by user]"}`)
	case failed:
		code := map[int]string{
			http.StatusTooManyRequests: "rate_limit", http.StatusUnauthorized: "authentication_failed", http.StatusInternalServerError: "server_error",
		}[e.failure.status]
		c.writeTranscript(`"type":"assistant","isApiErrorMessage":true,"error":%s,"quotaLimits":{"resetsAt":%s},"message":{"content":%s}`,
			code, e.failure.resetsAt.Unix(), e.failure.message)
		return c.sendHook(payload{Event: "StopFailure", Error: code, LastMessage: e.failure.message})
	case sessionEnded:
		return c.sendHook(payload{Event: "SessionEnd", Reason: e.text})
	}
	return answer{}
}

func (claude) result(call *call) payload {
	p := toolPayload("PostToolUse", call)
	switch {
	case call.subagent != "":
		p.Response = fmt.Appendf(nil, `{"isAsync":true,"agentId":%s,"prompt":%s}`, toJSON(call.subagent), toJSON(call.task))
	case call.background:
		p.Response = fmt.Appendf(nil, `{"backgroundTaskId":%s}`, toJSON("task-"+call.ID))
	case call.exit != 0:
		p.Event, p.Error = "PostToolUseFailure", fmt.Sprintf("Exit code %d\n%s", call.exit, call.output)
	default:
		p.Response = fmt.Appendf(nil, `{"stdout":%s}`, toJSON(call.output))
	}
	return p
}

func (claude) writeResult(c *conversation, call *call) {
	output, task := call.output, ""
	if call.exit != 0 {
		output = fmt.Sprintf("Exit code %d\n%s", call.exit, output)
	}
	if call.background {
		task = "task-" + call.ID
	}
	c.writeTranscript(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%s,"is_error":%s,"content":%s}]},`+
		`"toolUseResult":{"backgroundTaskId":%s}`, call.ID, call.exit != 0, output, task)
}
