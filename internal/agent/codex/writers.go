package codex

import (
	"cmp"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text"
)

const readOnlyTools = "view_image update_plan create_goal get_goal update_goal request_user_input request_user_input_async " +
	"spawn_agent send_input send_message wait_agent resume_agent close_agent list_agents"

func (Adapter) MayWrite(tool string) bool {
	return !text.InList(strings.TrimPrefix(tool, "multi_agent_v1"), readOnlyTools, ' ')
}

func (Adapter) UserHooks(setup agent.Setup) agent.UserHooks {
	dirs := []string{cmp.Or(agent.Getenv(setup.Env, "CODEX_HOME"), filepath.Join(agent.Getenv(setup.Env, "HOME"), ".codex")), "/etc/codex"}
	for dir := setup.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Join(dir, ".codex"))
	}
	var files []string
	for _, dir := range dirs {
		files = append(files, filepath.Join(dir, "hooks.json"), filepath.Join(dir, "config.toml"))
	}
	return agent.FindUserHooks(setup, files, []string{"PostToolUse"}, []string{"Stop", "SubagentStop"})
}
