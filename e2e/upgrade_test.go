package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// copyBinary copies reanchor to a path with spaces. Its new modification time makes it another build.
func copyBinary(w *workspace) string {
	installed := w.path("my tools/reanchor")
	w.must(os.MkdirAll(filepath.Dir(installed), 0o700))
	w.mustRun("cp", reanchorPath(), installed)
	return installed
}

func TestARunOutlivesItsBinary(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		installed, data := copyBinary(w), w.path("my data")
		w.setEnv("XDG_DATA_HOME=" + data)
		w.mustRun("env", "REANCHOR_STATE_DIR="+w.path("other-state"), installed, "run", "--", "true")
		noteCommand := shell.Join([]string{w.onlyMatch(data, "reanchor/builds/*/reanchor")}) + " note"
		w.model.Play(
			fakemodel.Shell("mv '../my tools/reanchor' ../moved; echo 'exit 2' > '../my tools/reanchor'"),
			fakemodel.Shell(noteCommand+" decision 'After the upgrade.'").Full(),
			fakemodel.Shell("rm -r ../moved '../my tools'"),
			w.slowCommand(),
			fakemodel.Shell(noteCommand+" decision 'After the deletion.'"),
			fakemodel.Shell("git push origin topic"),
		)
		wait := w.start(installed, append([]string{"--gate=off", "--allow=mutate"}, w.agent.headless(goal)...)...)
		w.awaitSlowCommand()
		w.output("prune").has("Nothing to remove")
		w.killAgent()
		w.wantExit(wait(), 0)

		w.brief(w.model.Requests().Parent().AfterCompaction()[0]).has("decision: After the upgrade.", noteCommand+" decision|")
		w.requestText(restartPrompt).has("Your process ended and was restarted").lacks("reanchor' hook", "reanchor host")
		w.output("brief").has("After the deletion.")
		if _, err := os.Stat(installed); err == nil {
			w.Error("the binary was not deleted")
		}
		w.wantEvents(protocol.Held, 1)
		w.eventually("prune to clear the copy", func() bool { return strings.Contains(w.reanchor("prune").stdout, data) })
	})
}
