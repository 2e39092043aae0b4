package qwen

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/generic"
	"reanchor/internal/sys/shell"
)

const (
	defaultsVariable = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
	settingsFile     = "reanchor-qwen.json"
)

type Dialect struct{ generic.HooksOnly }

// native is the name under which an error message mentions the embedded fields.
type native = generic.ClaudeStylePayload

func (Dialect) Name() string { return "qwen" }

func (d Dialect) Decode(payload []byte) (agent.Hook, error) {
	var p struct {
		native
		Subagent    string          `json:"agent_id"`
		Submitted   string          `json:"submitted_prompt"`
		Call        string          `json:"tool_use_id"`
		LastMessage string          `json:"last_assistant_message"`
		Response    json.RawMessage `json:"tool_response"`
	}
	if err := generic.ReadPayload(d.Name(), payload, &p, &p.native); err != nil {
		return agent.Hook{}, err
	}
	e := p.ToEvent("run_shell_command")
	e.ID = p.Call
	switch {
	case p.Event == "PostCompact":
		e.Name = "reset"
	case p.Source == "compact":
		e.Name = "" // Qwen does not wait for this hook, so it may arrive at any time.
	case e.Name == "prompt":
		// The hook also runs for tool results and for what other hooks send.
		e.Text, e.Machine = cmp.Or(p.Submitted, p.Prompt), p.Submitted == ""
	case e.Name == "stop":
		e.Text = p.LastMessage
	case e.Name == "result":
		response := agent.Lenient[struct{ LLMContent generic.LooseString }](p.Response) // A failure has none.
		e.Output = string(cmp.Or(p.Error, response.LLMContent))
		e.Exit = generic.LastExitStatus(e.Output, `(?m)^Exit Code: (\d{1,3})$`)
		// The header repeats the command, whose words would be read as a part of its error.
		if _, output, found := strings.Cut(e.Output, "\nOutput: "); found && strings.HasPrefix(e.Output, "Command: ") {
			e.Output = output
		}
	}
	hook, err := p.ToHook(e)
	hook.Subagent = p.Subagent
	return hook, err
}

func (Dialect) Encode(hook agent.Hook, answer agent.Answer) []byte {
	return agent.EncodeAnswer(hook, answer)
}

// AddHooks puts our hooks in the lowest layer of Qwen's settings. Qwen adds the user's hooks to them.
func AddHooks(setup agent.Setup) (agent.HookedCommand, error) {
	existing := cmp.Or(agent.Getenv(setup.Env, defaultsVariable), defaultsPath(setup.Env))
	if _, err := os.Stat(existing); err == nil && filepath.Base(existing) != settingsFile {
		return agent.HookedCommand{}, fmt.Errorf("they would hide the settings in %s", existing)
	}
	var handlers []agent.EventHandler
	for _, name := range append(generic.ClaudeStyleEvents(), "PostCompact") {
		timeout := int(generic.HookTimeout(name).Milliseconds())
		handler := agent.Handler{Type: "command", Command: shell.Join(setup.Hook), Timeout: timeout}
		handlers = append(handlers, agent.EventHandler{Event: name, Handler: handler})
	}
	path := filepath.Join(setup.Scratch, settingsFile)
	err := os.WriteFile(path, agent.JSONLine(agent.NewHooksFile(handlers)), 0o600)
	return agent.HookedCommand{Args: setup.Args, Env: []string{defaultsVariable + "=" + path}}, err
}

func defaultsPath(env []string) string {
	dir := "/etc/qwen-code"
	if system := agent.Getenv(env, "QWEN_CODE_SYSTEM_SETTINGS_PATH"); system != "" {
		dir = filepath.Dir(system)
	} else if runtime.GOOS == "darwin" {
		dir = "/Library/Application Support/QwenCode"
	}
	return filepath.Join(dir, "system-defaults.json")
}
