package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
)

func TestFaultsInARealSession(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		origin, copied := w.newRemote(), w.keptBinary()
		doom := func(pattern string) func(fakemodel.Request) {
			return func(fakemodel.Request) { w.write(w.installDyingHook(copied), pattern+"\n") }
		}
		awaitTranscript := func(fakemodel.Request) {
			path := w.awaitEvent("session_started", 1).Path
			w.eventually("the compaction to be written", func() bool {
				return strings.Contains(w.read(path), `"compact_boundary"`) || strings.Contains(w.read(path), `"type":"compacted"`)
			})
		}
		w.model.Play(
			compaction().Before(doom(`"(SessionStart|PostCompact)"`)),
			fakemodel.Shell("mkfifo pipe.go").Before(awaitTranscript),
			origin.push("after-killed-reset-hooks"),
			fakemodel.Shell("true").Before(doom(beforePushPattern)),
			origin.push("own-hook-killed"),
			fakemodel.Shell("true").Before(func(fakemodel.Request) {
				w.must(os.Rename(w.buildsDir(), w.path("deleted-builds")))
				w.eventually("the host to put the program back", func() bool { return w.run("test", "-x", copied).status == 0 })
			}),
			origin.push("program-deleted"),
			fakemodel.Shell("true").Before(func(fakemodel.Request) {
				w.must(os.Rename(w.state, w.path("deleted")))
				w.eventually("the host to put the plugin back", func() bool {
					plugins, _ := filepath.Glob(filepath.Join(w.state, "launches/*/claude-plugin"))
					return len(plugins) > 0 || w.agent.name != claude.name
				})
			}),
			origin.push("without-state"),
			fakemodel.Say("done"),
		)
		w.mustSucceed(w.run(copied, w.agent.headless(goal)...))
		w.expect("the request after the next call", w.model.Requests().Parent().Of(fakemodel.Main)[2].Text()).has(briefHeading, goal)
		w.expect("the request after the deletion", w.lastMessagesOf(w.model.Requests().Parent().Of(fakemodel.Main)[:8]).body).has(heldNotice)
		origin.wantPushes()
	})
}
