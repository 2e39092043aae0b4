package gemini

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/store"
	"reanchor/internal/sys/shell"
)

const (
	// ownName is the name of our extension and of each of our hooks.
	ownName = "reanchor"
	// Gemini passes variables with unredactedPrefix to hooks even when it redacts the others.
	unredactedPrefix = "GEMINI_CLI_"
	maxSettings      = 4 << 20
)

// fallbackGuard runs if the BeforeTool hook dies. Gemini would otherwise run every command or, for some exit
// statuses, none. This denies only the calls that contain the word of an action.
const fallbackGuard = ` || { printf %s "$reanchor_payload" |` +
	` grep -Eq '"tool_name":"(run_shell_command|mcp_).*(commit|push|publish|release|deploy|apply|destroy|delete|merge|rm -)'` +
	` && echo '{"decision":"deny","reason":"The reanchor hook crashed, so it cannot tell whether this is approved.` +
	` Do not work around it; tell the user."}'; true; }`

// handlers returns a hook for each event, which runs command in a shell.
func handlers(command string) (all []agent.EventHandler) {
	for _, kind := range hookEvents() {
		// Gemini treats most exit statuses as "block", and runs a tool if its hook times out.
		script, matcher := command+" || true", ""
		if kind.point == agent.BeforeTool {
			script = `reanchor_payload=$(cat); printf %s "$reanchor_payload" | ` + command + fallbackGuard
			matcher = agent.MatcherExcept(onlyAfterTools)
		}
		all = append(all, agent.EventHandler{
			Event:      kind.name,
			Matcher:    matcher,
			Sequential: kind.name == beforeModel, // If hooks edit a request in parallel, only the last edit counts.
			Handler:    agent.Handler{Name: ownName, Type: "command", Command: script, Timeout: int(agent.StopTimeout.Milliseconds())},
		})
	}
	return all
}

func (a Adapter) AddHooks(_ context.Context, setup agent.Setup) (agent.HookedCommand, error) {
	hooked := agent.HookedCommand{Args: setup.Args}
	if a.Inspect(setup.Args).HooksOff != "" {
		return hooked, nil
	}
	o, err := overlayFor(setup)
	if err != nil {
		return hooked, err
	}
	var assignments string
	for _, name := range []string{store.LaunchVariable, store.InboxVariable} {
		assignments += restoreVariable(name)
		hooked.Env = append(hooked.Env, unredactedPrefix+name+"="+agent.Getenv(setup.Env, name))
	}
	if err := errors.Join(writeExtension(o, assignments+shell.Join(setup.Hook)), o.sync()); err != nil {
		return hooked, err
	}
	hooked.Env = append(hooked.Env, homeVariable+"="+o.dir)
	if firstEnabled(syntax().Parse(setup.Args), "--extensions") != "" {
		hooked.Args = append([]string{"--extensions=" + ownName}, setup.Args...)
	}
	return hooked, nil
}

// restoreVariable returns a shell assignment that sets a variable from its unredacted copy.
func restoreVariable(name string) string { return name + `="$` + unredactedPrefix + name + `" ` }

func writeExtension(o overlay, command string) error {
	dir := filepath.Join(o.dir, ownExtension)
	if err := os.MkdirAll(filepath.Join(dir, "hooks"), 0o700); err != nil {
		return err
	}
	hooks, err := json.Marshal(agent.NewHooksFile(handlers(command)))
	return errors.Join(err,
		renameio.WriteFile(filepath.Join(dir, "hooks", "hooks.json"), hooks, 0o600),
		renameio.WriteFile(filepath.Join(dir, "gemini-extension.json"), []byte(`{"name":"`+ownName+`","version":"1.0.0"}`), 0o600),
		renameio.WriteFile(filepath.Join(o.dir, homeFile), []byte(o.home), 0o600))
}

func (Adapter) Install(target agent.InstallTarget) ([]agent.Edit, error) {
	dir := target.Project
	if dir == "" {
		dir = target.Dir(homeVariable)
	}
	// The hooks must detect a wrapped launch even when Gemini redacts their environment.
	hooks := handlers(restoreVariable(store.LaunchVariable) + target.Command())
	for i, hook := range hooks {
		hooks[i].Command = target.IfInstalled("{ " + hook.Command + "; }")
	}
	edit := target.HooksEdit(filepath.Join(dir, ".gemini", "settings.json"), hooks)
	edit.Caveat = func(document string) string {
		switch config := parseSettings(document).HooksConfig; {
		case config.Enabled != nil && !*config.Enabled, slices.Contains(config.Disabled, ownName):
			return "its hooksConfig turns the hooks off"
		case target.Project != "":
			return "gemini reads it only when it starts in that project's root, and you trust the folder"
		}
		return ""
	}
	return []agent.Edit{edit}, nil
}
