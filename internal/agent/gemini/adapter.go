package gemini

import (
	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
)

type Adapter struct{}

var _ agent.Closer = Adapter{}

func (Adapter) Name() string { return "gemini" }

func (Adapter) ProcessSignature() procs.ProcessSignature {
	return procs.ProcessSignature{
		Program: "gemini", CommandVar: "GEMINI_CLI", HelperVar: "GEMINI_PROJECT_DIR",
		Before: `"$_bgpids_file"' EXIT` + "\n", After: "\n)\n__code=",
	}
}

const offlineSettings = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
  "tools": {"useRipgrep": false},
  "ide": {"hasSeenNudge": true}
}
`

const offlinePolicy = `[[rule]]
toolName = "*"
decision = "allow"
priority = 900
allowRedirection = true
`

// OfflineSetup names a model, so that Gemini does not ask which to use.
func (Adapter) OfflineSetup(modelURL, _ string) agent.OfflineSetup {
	return agent.OfflineSetup{
		Files: map[string]string{".gemini/settings.json": offlineSettings, ".gemini/policies/rehearsal.toml": offlinePolicy},
		Env: []string{
			"GOOGLE_GEMINI_BASE_URL=" + modelURL,
			"GEMINI_API_KEY=dummy",
			"GEMINI_MODEL=gemini-2.5-pro",
			"GEMINI_CLI_TRUST_WORKSPACE=true",
		},
	}
}
