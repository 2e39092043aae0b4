package claude

import (
	"reanchor/internal/agent"
	"reanchor/internal/text"
)

const (
	// onlyAfterTools are as in agent.Tool.OnlyAfter.
	onlyAfterTools = "Read Grep Glob LS LSP WebFetch WebSearch ToolSearch TodoWrite TaskCreate TaskUpdate TaskGet TaskList"
	readOnlyTools  = onlyAfterTools + " Skill Agent Task SendMessage AskUserQuestion EnterPlanMode ExitPlanMode TaskOutput TaskStop BashOutput"
)

func (Adapter) MayWrite(tool string) bool { return !text.InList(tool, readOnlyTools, ' ') }

func (Adapter) UserHooks(setup agent.Setup) agent.UserHooks {
	return agent.FindUserHooks(setup, hookFiles(setup), []string{"PostToolUse", "PostToolUseFailure", "PostToolBatch"}, []string{"Stop", "SubagentStop"})
}
