package codex

import (
	"fmt"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
)

type Adapter struct{}

func (Adapter) Name() string { return "codex" }

func (Adapter) ProcessSignature() procs.ProcessSignature {
	return procs.ProcessSignature{
		Program: "codex", CommandVar: "CODEX_THREAD_ID", HelperVar: "CODEX_MANAGED_PACKAGE_ROOT", Strict: true,
		Sandbox: []string{"bwrap", "codex-linux-sandbox"}, IsDaemon: isDaemon,
	}
}

// isDaemon recognises the shared background server and its updater. A Codex without our hooks starts them.
func isDaemon(args []string) bool {
	return len(args) > 2 && args[1] == "app-server" && (args[2] == "daemon" || slices.Contains(args, "--managed-daemon"))
}

// offlineConfig names no model, so Codex uses its default. It turns the sandbox off, because a detached process
// would die with it.
const offlineConfig = `model_provider = "scripted"
sandbox_mode = "danger-full-access"
approval_policy = "never"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects.%s]
trust_level = "trusted"
`

func (Adapter) OfflineSetup(modelURL, project string) agent.OfflineSetup {
	return agent.OfflineSetup{Files: map[string]string{".codex/config.toml": fmt.Sprintf(offlineConfig, modelURL, agent.QuoteJSON(project))}}
}
