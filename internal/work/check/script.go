package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/shell"
	"reanchor/internal/sys/subprocess"
	"reanchor/internal/text"
)

const (
	// scriptVariable holds the root of the repository whose script is running.
	scriptVariable  = "REANCHOR_CHECKING"
	maxScriptOutput = 2 << 10
)

// UntrustedScript says how to enable the repository's script, if it has one that is not to be run.
func (s Subject) UntrustedScript() []Finding {
	if s.Script || !canRunScript(s.Repo.Root) {
		return nil
	}
	return []Finding{{config.CheckScript, 0, kindScript, Note, "not run; read it, and `reanchor trust` will enable it"}}
}

// canRunScript reports whether there is a script, and it is not what called us.
func canRunScript(root string) bool {
	info, err := os.Stat(config.CheckScriptPath(root))
	return err == nil && info.Mode().IsRegular() && os.Getenv(scriptVariable) != root
}

func runScript(ctx context.Context, root string, settings config.CheckSettings) []Finding {
	if !canRunScript(root) {
		return nil
	}
	result := subprocess.Task{
		Command: scriptVariable + "=" + shell.Join([]string{root}) + " ./" + config.CheckScript,
		Dir:     root, Limit: cmp.Or(max(settings.ScriptTimeout, 0), defaultScriptTimeout),
	}.Run(ctx)
	if result.Exit == 0 {
		return nil
	}
	message := fmt.Sprintf("exited %d\n%s", result.Exit, text.Tail(result.Output, maxScriptOutput))
	return []Finding{{config.CheckScript, 0, kindScript, Error, strings.TrimSpace(message)}}
}
