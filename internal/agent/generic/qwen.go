package generic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
)

const (
	qwenVariable = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
	qwenFile     = "reanchor-qwen.json"
)

// qwen is the dialect of Qwen Code.
type qwen struct{ HooksOnly }

func (qwen) Name() string { return "qwen" }

func (q qwen) Decode(payload []byte) (agent.Hook, error) {
	var p struct {
		native
		Subagent    string          `json:"agent_id"`
		Submitted   string          `json:"submitted_prompt"`
		Call        string          `json:"tool_use_id"`
		LastMessage string          `json:"last_assistant_message"`
		Response    json.RawMessage `json:"tool_response"`
	}
	if err := ReadPayload(q.Name(), payload, &p, &p.native); err != nil {
		return agent.Hook{}, err
	}
	e := p.ToEvent("run_shell_command")
	e.ID = p.Call
	switch {
	case p.Event == "PostCompact":
		e.Name = "reset"
	case p.Source == "compact":
		e.Name = "" // Qwen does not wait for this one, so it may come at any time.
	case e.Name == "prompt":
		// The hook also runs for tool results and for what other hooks send.
		e.Text, e.Machine = cmp.Or(p.Submitted, p.Prompt), p.Submitted == ""
	case e.Name == "stop":
		e.Text = p.LastMessage
	case e.Name == "result":
		var response struct{ LLMContent LooseString }
		_ = json.Unmarshal(p.Response, &response) // A failure has none.
		e.Output = string(cmp.Or(p.Error, response.LLMContent))
		e.Exit = LastExitStatus(e.Output, `(?m)^Exit Code: (\d{1,3})$`)
	}
	hook, err := p.ToHook(e)
	hook.Subagent = p.Subagent
	return hook, err
}

func (qwen) Encode(hook agent.Hook, answer agent.Answer) []byte {
	return agent.EncodeAnswer(hook, answer)
}

// attachQwen takes the lowest layer of Qwen's settings, to whose hooks the user's are added.
func attachQwen(setup agent.Setup) (agent.Attachment, error) {
	taken := cmp.Or(agent.Getenv(setup.Env, qwenVariable), qwenDefaults(setup.Env))
	if _, err := os.Stat(taken); err == nil && filepath.Base(taken) != qwenFile {
		return agent.Attachment{}, fmt.Errorf("they would hide the settings in %s", taken)
	}
	type command struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Millis  int64  `json:"timeout"`
	}
	type group struct {
		Hooks []command `json:"hooks"`
	}
	settings := struct {
		Hooks map[string][]group `json:"hooks"`
	}{map[string][]group{}}
	for _, name := range append(ClaudeStyleEvents(), "PostCompact") {
		settings.Hooks[name] = []group{{[]command{{"command", shell.Join(setup.Hook), HookTimeout(name).Milliseconds()}}}}
	}
	path := filepath.Join(setup.Scratch, qwenFile)
	return agent.Attachment{Args: setup.Args, Env: []string{qwenVariable + "=" + path}}, os.WriteFile(path, line(settings), 0o600)
}

func qwenDefaults(env []string) string {
	dir := "/etc/qwen-code"
	if system := agent.Getenv(env, "QWEN_CODE_SYSTEM_SETTINGS_PATH"); system != "" {
		dir = filepath.Dir(system)
	} else if runtime.GOOS == "darwin" {
		dir = "/Library/Application Support/QwenCode"
	}
	return filepath.Join(dir, "system-defaults.json")
}
