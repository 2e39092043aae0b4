package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// copyBinary copies reanchor to a path with spaces. Its new modification time makes it another build.
func copyBinary(w *workspace) string {
	installed := w.path("my tools/reanchor")
	w.mkdir(filepath.Dir(installed))
	w.mustRun("cp", reanchorPath(), installed)
	return installed
}

func TestRunOutlivesItsBinary(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		installed, data := copyBinary(w), w.path("my data")
		w.setEnv("XDG_DATA_HOME=" + data)
		w.mustRun("env", "REANCHOR_STATE_DIR="+w.path("other-state"), installed, "run", "--", "true")
		noteCommand := shell.Join([]string{w.onlyMatch(data, "reanchor/builds/*/reanchor")}) + " note"
		w.model.Play(
			sh("mv '../my tools/reanchor' ../moved; echo 'exit 2' > '../my tools/reanchor'"),
			sh(noteCommand+" decision 'After the upgrade.'").Full(),
			sh("rm -r ../moved '../my tools'"),
			w.slowCommand(),
			sh(noteCommand+" decision 'After the deletion.'"),
			sh("git push origin topic"),
		)
		wait := w.start(installed, append([]string{"--gate=off", "--allow=mutate"}, w.agent.headless(goal)...)...)
		w.awaitSlowCommand()
		w.output("prune").has("Nothing to remove")
		w.killAgent()
		w.wantExit(wait(), 0)

		w.brief(w.model.Requests().Parent().AfterCompaction()[0]).has("decision: After the upgrade.", noteCommand+" decision|")
		w.requestText(restartPrompt).has("Your process ended and was restarted").lacks("reanchor' hook", "reanchor host")
		w.output("brief").has("After the deletion.")
		wantEqual(w, "the binary still exists", w.exists(installed), false)
		w.wantEvents(protocol.Held, 1)
		w.eventually("prune to clear the copy", func() bool { return strings.Contains(w.reanchor("prune").stdout, data) })
	})
}
