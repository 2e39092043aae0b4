package copilot

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"reanchor/internal/agent"
	"reanchor/internal/agent/generic"
	"reanchor/internal/sys/shell"
)

// Dialect reads the hooks that are registered under Claude Code's event names.
type Dialect struct{ generic.HooksOnly }

// native is the name under which an error message mentions the embedded fields.
type native = generic.ClaudeStylePayload

func (Dialect) Name() string { return "copilot" }

func (d Dialect) Decode(payload []byte) (agent.Hook, error) {
	var p struct {
		native
		Result struct {
			Text generic.LooseString `json:"text_result_for_llm"`
		} `json:"tool_result"`
	}
	if err := generic.ReadPayload(d.Name(), payload, &p, &p.native); err != nil {
		return agent.Hook{}, err
	}
	e := p.ToEvent("Bash")
	switch {
	case p.Event == "PreCompact":
		// No hook follows. Copilot keeps the context that hooks add while it summarises, so the brief survives.
		e.Name = "reset"
	case e.Name == "result":
		e.Output = string(cmp.Or(p.Error, p.Result.Text))
		e.Exit = generic.LastExitStatus(e.Output, `with exit code (\d{1,3})>`)
	}
	return p.ToHook(e)
}

func (Dialect) Encode(hook agent.Hook, answer agent.Answer) []byte {
	type wire struct {
		Context          string `json:"additionalContext,omitempty"`
		Permission       string `json:"permissionDecision,omitempty"`
		PermissionReason string `json:"permissionDecisionReason,omitempty"`
		Decision         string `json:"decision,omitempty"`
		Reason           string `json:"reason,omitempty"`
	}
	switch denial := cmp.Or(answer.Deny, answer.Ask); {
	case denial != "":
		return agent.JSONLine(wire{Permission: "deny", PermissionReason: denial})
	case answer.SendBack != "":
		return agent.JSONLine(wire{Decision: "block", Reason: agent.WithOwnPrefix(answer.SendBack)})
	case hook.CanInjectContext && answer.Context != "":
		return agent.JSONLine(wire{Context: answer.Context})
	}
	return nil
}

func AddHooks(setup agent.Setup) (agent.HookedCommand, error) {
	type command struct {
		Type    string `json:"type"`
		Bash    string `json:"bash"`
		Seconds int    `json:"timeoutSec"`
	}
	file := struct {
		Version int                  `json:"version"`
		Hooks   map[string][]command `json:"hooks"`
	}{1, map[string][]command{}}
	for _, name := range append(generic.ClaudeStyleEvents(), "PreCompact") {
		file.Hooks[name] = []command{{"command", shell.Join(setup.Hook), int(generic.HookTimeout(name).Seconds())}}
	}
	dir := filepath.Join(setup.Scratch, "copilot-plugin")
	return agent.HookedCommand{Args: append([]string{"--plugin-dir=" + dir}, setup.Args...)}, errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "plugin.json"), []byte(`{"name":"reanchor","hooks":"hooks.json"}`), 0o600),
		os.WriteFile(filepath.Join(dir, "hooks.json"), agent.JSONLine(file), 0o600))
}
