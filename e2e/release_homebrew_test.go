package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// The formula runs against testdata/homebrew.rb, which is a stand-in. No test runs brew itself.
func TestHomebrewFormulaInstallsAndUpgrades(t *testing.T) {
	w := agentWorkspace(t, claude)
	ruby, prefix := w.requireTool("ruby"), w.path("brew")
	r, standIn := builtRelease(w), w.projectFile("e2e/testdata/homebrew.rb")
	formula := filepath.Join(r.dist, "reanchor.rb")
	w.mustRun(ruby, "-c", formula)
	w.expect("the stand-in", w.mustRun(ruby, standIn, formula, prefix).stdout).has("2 assertions passed")
	keg := filepath.Join(prefix, "Cellar/reanchor", r.version)
	for _, name := range []string{"share/man/man1/reanchor.1.gz", "share/man/man1/reanchor-resume.1.gz",
		"etc/bash_completion.d/reanchor", "share/zsh/site-functions/_reanchor", "share/fish/vendor_completions.d/reanchor.fish"} {
		w.onlyMatch(keg, name)
	}

	w.prependPath(filepath.Join(prefix, "bin"), agentsDir())
	installed := filepath.Join(prefix, "bin/reanchor")
	checkInstalledHooksOutliveUpgrade(w, installed, installed, func() {
		// The binary still reports the old version, so the new formula's own test cannot pass.
		w.mustRun(ruby, standIn, filepath.Join(laterRelease(w).dist, "reanchor.rb"), prefix, "--no-test")
		w.must(os.RemoveAll(keg))
	})
}
