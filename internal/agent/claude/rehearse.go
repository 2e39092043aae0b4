package claude

import (
	"fmt"

	"reanchor/internal/agent"
)

// rehearsalState gets Claude Code past its first-run screens, which would call the real API.
// It knows a key by its last 20 characters.
const rehearsalState = `{
  "hasCompletedOnboarding": true,
  "hasSeenAutoDefaultNudge": true,
  "theme": "dark",
  "customApiKeyResponses": {"approved": ["00000000000000000000"], "rejected": []},
  "projects": {%s: {"hasTrustDialogAccepted": true}}
}
`

// rehearsalSettings leaves the automatic permission mode, whose classifier no script plays.
const rehearsalSettings = `{"permissions": {"defaultMode": "default", "allow": ["Bash", "Read", "Edit", "Write", "Agent", "Skill"]}}
`

// OfflineSetup implements agent.Adapter.
func (Adapter) OfflineSetup(modelURL, project string) agent.OfflineSetup {
	return agent.OfflineSetup{
		Files: map[string]string{".claude.json": fmt.Sprintf(rehearsalState, agent.QuoteJSON(project)), ".claude/settings.json": rehearsalSettings},
		Env: []string{
			"ANTHROPIC_BASE_URL=" + modelURL,
			"ANTHROPIC_API_KEY=sk-ant-dummy-00000000000000000000",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_MAX_RETRIES=0",
			"DISABLE_AUTOUPDATER=1",
		},
	}
}
