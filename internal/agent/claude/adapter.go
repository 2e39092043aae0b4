package claude

import (
	"fmt"

	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
)

type Adapter struct{}

func (Adapter) Name() string { return "claude" }

func (Adapter) ProcessSignature() procs.ProcessSignature {
	return procs.ProcessSignature{
		Program: "claude", CommandVar: "CLAUDE_CODE_EXECPATH", HelperVar: "CLAUDE_PROJECT_DIR",
		Sandbox: []string{"bwrap"}, Preamble: "pwd -P >|",
		IsDaemon: isDaemon, WorkerVar: jobVariable, SessionVar: "CLAUDE_CODE_SESSION_ID",
	}
}

// offlineState skips Claude Code's first-run screens, which would call the real API. Claude Code identifies a key
// by its last 20 characters.
const offlineState = `{
  "hasCompletedOnboarding": true,
  "hasSeenAutoDefaultNudge": true,
  "theme": "dark",
  "customApiKeyResponses": {"approved": ["00000000000000000000"], "rejected": []},
  "projects": {%s: {"hasTrustDialogAccepted": true}}
}
`

// offlineSettings turns off the automatic permission mode, because the scripted model cannot play its classifier.
const offlineSettings = `{"permissions": {"defaultMode": "default", "allow": ["Bash", "Read", "Edit", "Write", "Agent", "Skill"]}}
`

func (Adapter) OfflineSetup(modelURL, project string) agent.OfflineSetup {
	return agent.OfflineSetup{
		Files: map[string]string{".claude.json": fmt.Sprintf(offlineState, agent.QuoteJSON(project)), ".claude/settings.json": offlineSettings},
		Env: []string{
			"ANTHROPIC_BASE_URL=" + modelURL,
			"ANTHROPIC_API_KEY=sk-ant-dummy-00000000000000000000",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1", // It would clone from GitHub.
			"CLAUDE_CODE_MAX_RETRIES=0",
			"DISABLE_AUTOUPDATER=1",
		},
	}
}
