package opencode

import (
	"reanchor/internal/agent"
	"reanchor/internal/text"
)

const readOnlyTools = "read grep glob list lsp webfetch websearch codesearch skill task question todoread todowrite"

func (Adapter) MayWrite(tool string) bool { return !text.InList(tool, readOnlyTools, ' ') }

// UserHooks assumes that there are some. A plugin is a program, and no file says at which events it acts.
func (Adapter) UserHooks(agent.Setup) agent.UserHooks {
	return agent.UserHooks{AroundCalls: true, AtStop: true}
}
