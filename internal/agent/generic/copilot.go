package generic

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
)

// copilot is the dialect of GitHub Copilot CLI, for hooks that are registered under Claude Code's names.
type copilot struct{ HooksOnly }

func (copilot) Name() string { return "copilot" }

func (c copilot) Decode(payload []byte) (agent.Hook, error) {
	var p struct {
		native
		Result struct {
			Text LooseString `json:"text_result_for_llm"`
		} `json:"tool_result"`
	}
	if err := ReadPayload(c.Name(), payload, &p, &p.native); err != nil {
		return agent.Hook{}, err
	}
	e := p.ToEvent("Bash")
	switch {
	case p.Event == "PreCompact":
		// No hook follows. Copilot keeps what is said while it summarises, so the brief survives.
		e.Name = "reset"
	case e.Name == "result":
		e.Output = string(cmp.Or(p.Error, p.Result.Text))
		e.Exit = LastExitStatus(e.Output, `with exit code (\d{1,3})>`)
	}
	return p.ToHook(e)
}

func (copilot) Encode(hook agent.Hook, answer agent.Answer) []byte {
	type wire struct {
		Context    string `json:"additionalContext,omitempty"`
		Permission string `json:"permissionDecision,omitempty"`
		Why        string `json:"permissionDecisionReason,omitempty"`
		Decision   string `json:"decision,omitempty"`
		Reason     string `json:"reason,omitempty"`
	}
	switch denial := cmp.Or(answer.Deny, answer.Ask); {
	case denial != "":
		return line(wire{Permission: "deny", Why: denial})
	case answer.SendBack != "":
		// It comes back as a prompt, which must not pass for the person's.
		return line(wire{Decision: "block", Reason: agent.OwnPrefix + " " + strings.TrimPrefix(answer.SendBack, agent.OwnPrefix+" ")})
	case hook.CanInjectContext && answer.Context != "":
		return line(wire{Context: answer.Context})
	}
	return nil
}

func attachCopilot(setup agent.Setup) (agent.Attachment, error) {
	type command struct {
		Type    string `json:"type"`
		Bash    string `json:"bash"`
		Seconds int    `json:"timeoutSec"`
	}
	file := struct {
		Version int                  `json:"version"`
		Hooks   map[string][]command `json:"hooks"`
	}{1, map[string][]command{}}
	for _, name := range append(ClaudeStyleEvents(), "PreCompact") {
		file.Hooks[name] = []command{{"command", shell.Join(setup.Hook), int(HookTimeout(name).Seconds())}}
	}
	dir := filepath.Join(setup.Scratch, "copilot-plugin")
	return agent.Attachment{Args: append([]string{"--plugin-dir=" + dir}, setup.Args...)}, errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "plugin.json"), []byte(`{"name":"reanchor","hooks":"hooks.json"}`), 0o600),
		os.WriteFile(filepath.Join(dir, "hooks.json"), line(file), 0o600))
}
