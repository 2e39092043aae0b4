package claude

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
)

// hookTimeout, in seconds, is far above our own limits: claude drops a late answer in silence.
const hookTimeout = 120

// wakeTimeout, in seconds, is within the 24 days that a JavaScript timer can count.
const wakeTimeout = 20 * 24 * 60 * 60

// blockOnFailure stops a call whose hook is killed, late or missing. It might have been a held one.
const blockOnFailure = "block"

const pluginName = "claude-plugin"

type pluginManifest struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type pluginHooks struct {
	Hooks map[string][]hookGroup `json:"hooks"`
}

type hookGroup struct {
	Hooks []hookCommand `json:"hooks"`
}

// hookCommand is in exec form: given Args, claude starts Command with no shell, so nothing is quoted.
type hookCommand struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Timeout int      `json:"timeout"`

	OnFailure string `json:"onFailure,omitempty"`

	// Rewake runs the hook in the background, and starts a turn when it exits 2. The model reads
	// Message before the hook's words, and the person sees Summary.
	Rewake  bool   `json:"asyncRewake,omitempty"`
	Message string `json:"rewakeMessage,omitempty"`
	Summary string `json:"rewakeSummary,omitempty"`
}

// Attach implements agent.Adapter. The hooks come as a plugin, which adds to the user's own.
func (Adapter) Attach(_ context.Context, setup agent.Setup) (agent.Attachment, error) {
	dir := filepath.Join(setup.Scratch, pluginName)
	if err := writePlugin(dir, setup); err != nil {
		return agent.Attachment{}, fmt.Errorf("cannot write the hooks for claude: %w", err)
	}
	// In front, it is neither the value of one of the user's flags nor a word after their "--".
	// A note changes nothing, and must cost the person no dialog.
	ours := []string{"--allowedTools=Bash(" + shell.Join(setup.Hook[:1]) + " note:*)", "--plugin-dir", dir}
	attachment := agent.Attachment{Args: append(ours, setup.Args...)}
	if hookMayAnswer(setup) {
		attachment.Env = []string{answeredVariable + "=1"}
	}
	return attachment, nil
}

// RestoreHooks implements agent.Mender. Claude remembers a plugin's hooks, but skips them while its directory is missing.
func (Adapter) RestoreHooks(scratch string) {
	_ = os.MkdirAll(filepath.Join(scratch, pluginName), 0o700) // The next call tries again.
}

func writePlugin(dir string, setup agent.Setup) error {
	hook, wake := setup.Hook, setup.Wake
	if len(hook) == 0 {
		return errors.New("the hook's command line is empty")
	}
	hooks := pluginHooks{Hooks: map[string][]hookGroup{}}
	for _, event := range hookEvents() {
		command := hookCommand{Type: "command", Command: hook[0], Args: hook[1:], Timeout: hookTimeout}
		switch {
		case event.moment == agent.Stop:
			command.Timeout = int(agent.StopTimeout.Seconds())
		case event.moment == agent.BeforeTool && setup.HookIsRestored:
			command.OnFailure = blockOnFailure
		}
		hooks.Hooks[event.name] = []hookGroup{{Hooks: []hookCommand{command}}}
	}
	if len(wake) > 0 {
		waiter := hookGroup{Hooks: []hookCommand{{
			Type: "command", Command: wake[0], Args: wake[1:], Timeout: wakeTimeout,
			Rewake: true, Message: "From the supervisor of this session:", Summary: "Woken by reanchor",
		}}}
		// Esc fires no hook, so a turn's start has to replace the waiter that started it.
		for _, event := range []string{"SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "Notification"} {
			hooks.Hooks[event] = append(hooks.Hooks[event], waiter)
		}
	}
	manifest := pluginManifest{Name: "reanchor", Description: "Re-anchors the agent after a context reset"}
	if err := writeJSON(filepath.Join(dir, ".claude-plugin", "plugin.json"), manifest); err != nil {
		return err
	}
	return writeJSON(filepath.Join(dir, "hooks", "hooks.json"), hooks)
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
