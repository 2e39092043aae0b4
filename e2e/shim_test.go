package e2e

import (
	"os"
	"testing"

	"reanchor/internal/setup/fakemodel"
)

func TestLinkAndShimOnPath(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		link, script := w.path("link/"+w.agent.name), w.path("script/"+w.agent.name)
		w.must(os.Mkdir(w.path("link"), 0o700))
		w.must(os.Symlink(reanchorPath(), link))
		w.write(script, "#!/bin/sh\ntool='"+reanchorPath()+"'\n\"$tool\" \"${0##*/}\" \"$@\"\n")
		w.must(os.Chmod(script, 0o700))
		w.env = append(w.env, "PATH="+w.path("link")+":"+w.path("script")+":"+agentsDir()+":"+os.Getenv("PATH"))
		w.model.Play(compaction(), fakemodel.Shell("true"))

		w.mustSucceed(w.run(link, w.agent.headless(goal)[1:]...))

		w.briefs(1)[0].has(goal)
		if runs := w.runIDs(); len(runs) != 1 {
			w.Errorf("runs: %q", runs)
		}
	})
}
