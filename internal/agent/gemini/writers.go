package gemini

import (
	"cmp"
	"path/filepath"

	"reanchor/internal/agent"
	"reanchor/internal/text"
)

const (
	// onlyAfterTools are as in agent.Tool.OnlyAfter.
	onlyAfterTools = "read_file read_many_files list_directory glob grep_search web_fetch google_web_search write_todos"
	readOnlyTools  = onlyAfterTools + " search_file_content activate_skill ask_user"
)

func (Adapter) MayWrite(tool string) bool { return !text.InList(tool, readOnlyTools, ' ') }

func (Adapter) UserHooks(setup agent.Setup) agent.UserHooks {
	home := filepath.Join(cmp.Or(agent.Getenv(setup.Env, homeVariable), agent.Getenv(setup.Env, "HOME")), ".gemini")
	files := []string{filepath.Join(home, "settings.json"), filepath.Join(".gemini", "settings.json")}
	extensions, _ := filepath.Glob(filepath.Join(home, "extensions", "*")) // The pattern is valid.
	for _, dir := range extensions {
		if filepath.Base(dir) != ownName {
			files = append(files, filepath.Join(dir, "hooks", "hooks.json"))
		}
	}
	return agent.FindUserHooks(setup, files, []string{"AfterTool"}, []string{"AfterAgent"})
}
