package fakeagent

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// codex is Codex on its default model. It trusts every hook.
type codex struct{}

func (codex) findHooks(args []string) hookTable {
	all := parseHooks(readSettings(homePath(".codex/hooks.json"), ".codex/hooks.json")...)
	var config struct{ Hooks hookTable }
	_ = toml.Unmarshal([]byte(readSettings(homePath(".codex/config.toml"))[0]), &config) // hooks.state does not fit the type.
	all.add(config.Hooks)
	all.add(codexFlagHooks(args))
	return all
}

func codexFlagHooks(args []string) hookTable {
	var config struct{ Hooks hookTable }
	for _, setting := range flagValues(args, "-c") {
		if strings.HasPrefix(setting, "hooks.") && !strings.HasPrefix(setting, "hooks.state") {
			must(toml.Unmarshal([]byte(setting), &config))
		}
	}
	return config.Hooks
}

// listCodexHooks answers the only request that reanchor sends to `codex app-server`.
func listCodexHooks(args []string) {
	var listed []string
	for event, groups := range codexFlagHooks(args) {
		for i, group := range groups {
			const entry = `{"key":"%s:%d","currentHash":"fake","source":"sessionFlags","command":%s}`
			listed = append(listed, fmt.Sprintf(entry, event, i, toJSON(group.Hooks[0].Command)))
		}
	}
	fmt.Printf(`{"id":2,"result":{"data":[{"hooks":[%s]}]}}`+"\n", strings.Join(listed, ","))
	_, _ = io.Copy(io.Discard, os.Stdin) // Run until the input is closed.
}

func (d codex) handle(c *conversation, e event) answer {
	switch e.kind {
	case sessionStarted:
		c.writeTranscript(`"type":"session_meta","payload":{"forked_from_id":%s}`, c.forkedFrom)
		return c.sendHook(payload{Event: "SessionStart", Source: e.text})
	case prompted:
		defer c.writeTranscript(`"payload":{"type":"item_completed","item":{"type":"UserMessage","id":%s,"content":[{"text":%s}]}}`, newID(), e.text)
		return c.sendHook(payload{Event: "UserPromptSubmit", Prompt: e.text})
	case goalSet:
		c.writeTranscript(`"payload":{"type":"thread_goal_updated","goal":{"objective":%s,"status":"active"}}`, e.text)
	case replied:
		c.writeTranscript(`"payload":{"type":"custom_tool_call","input":%s}`, e.text)
		c.writeTranscript(`"payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":%s},`+
			`"last_token_usage":{"input_tokens":%s,"total_tokens":%[3]s},"model_context_window":258400}}`, c.totalTokens, e.tokens)
	case toolStarting:
		return c.sendHook(toolPayload("PreToolUse", e.call))
	case toolEnded:
		return d.toolEnded(c, e.call)
	case backgroundEnded:
		d.writeCommandEnd(c, e.call)
	case compacting:
		return c.sendHook(payload{Event: "PreCompact", Trigger: e.text})
	case compacted:
		c.writeTranscript(`"type":"compacted"`)
		c.sendHook(payload{Event: "PostCompact", Trigger: e.text})
		if c.subagent == "" {
			return c.sendHook(payload{Event: "SessionStart", Source: "compact"})
		}
		c.add(userMessage(c.task)) // It keeps a subagent's task by itself.
	case subagentStarted:
		return c.sendHook(payload{Event: "SubagentStart"}).merge(c.sendHook(payload{Event: "UserPromptSubmit", Prompt: e.text}))
	case subagentEnded:
		return c.sendHook(payload{Event: "SubagentStop"})
	case stopping:
		return c.sendHook(payload{Event: "Stop", LastMessage: e.text, SentBack: e.sentBack})
	case interrupted:
		c.writeTranscript(`"payload":{"type":"turn_aborted","reason":"interrupted"}`)
	case failed:
		d.writeFailure(c, e.failure)
	case sessionEnded:
		if e.text != "clear" {
			return c.sendHook(payload{Event: "SessionEnd"})
		}
	}
	return answer{}
}

func (d codex) toolEnded(c *conversation, call *call) answer {
	p := toolPayload("PostToolUse", call)
	switch {
	case call.background:
		return answer{} // No hook follows a command that is still running.
	case call.command != "":
		d.writeCommandEnd(c, call)
		p.Response = toJSON(call.output)
	case call.Name == "update_goal":
		p.Response = fmt.Appendf(nil, `{"goal":%s}`, call.Input)
	}
	return c.sendHook(p)
}

// writeCommandEnd records the exit status, which no hook receives.
func (codex) writeCommandEnd(c *conversation, call *call) {
	c.writeTranscript(`"payload":{"type":"item_completed","item":{"type":"CommandExecution","id":%s,"exit_code":%s,"aggregated_output":%s}}`,
		call.ID, call.exit, call.output)
}

func (codex) writeFailure(c *conversation, f *failure) {
	code, words := "internal_server_error", f.message
	switch f.status {
	case http.StatusBadRequest:
		code = "other"
	case http.StatusTooManyRequests:
		code, words = "usage_limit_exceeded", "You’ve hit your usage limit. Try again at "+f.resetsAt.Format("Jan 2th, 2006 3:04 PM")+"."
	case http.StatusUnauthorized:
		code = "unauthorized"
	}
	c.writeTranscript(`"payload":{"type":"task_complete","error":{"message":%s,"codex_error_info":%s}}`, words, code)
}
