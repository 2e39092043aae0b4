package opencode

import (
	"fmt"

	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
)

// commandVariable is set by the plugin for the agent's commands.
const commandVariable = "REANCHOR_OPENCODE_COMMAND"

type Adapter struct{ agent.NoTranscript }

func (Adapter) Name() string { return "opencode" }

func (Adapter) ProcessSignature() procs.ProcessSignature {
	return procs.ProcessSignature{Program: "opencode", CommandVar: commandVariable, HelperVar: "OPENCODE_PID"}
}

const offlineConfig = `{
  "$schema": "https://opencode.ai/config.json",
  "model": "scripted/model",
  "enabled_providers": ["scripted"],
  "provider": {"scripted": {
    "npm": "@ai-sdk/anthropic",
    "options": {"baseURL": %s, "apiKey": "dummy"},
    "models": {"model": {"name": "Scripted Model", "limit": {"context": 200000, "output": 8000}}}
  }},
  "permission": {"external_directory": "allow", "doom_loop": "allow"},
  "share": "disabled"
}
`

func (Adapter) OfflineSetup(modelURL, _ string) agent.OfflineSetup {
	return agent.OfflineSetup{
		Files: map[string]string{
			".config/opencode/opencode.json": fmt.Sprintf(offlineConfig, agent.QuoteJSON(modelURL+"/v1")),
			// With these two, OpenCode assumes that its plugin package is installed, and asks no registry.
			".config/opencode/node_modules/.keep": "",
			".config/opencode/package-lock.json":  `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`,
			// This replaces its catalogue of models, which takes seconds to load.
			".cache/opencode/models.json": "{}",
			// Its spinner takes more processor time than its work.
			".local/state/opencode/kv.json": `{"animations_enabled": false}`,
		},
		Env: []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1"},
	}
}
