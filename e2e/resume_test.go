package e2e

import (
	"strings"
	"testing"

	"reanchor/protocol"
)

func TestResumeAfterACrash(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		server := w.newServer()
		w.model.Play(
			sh("echo 'an unfinished line' >> app.txt"),
			sh(server.detached),
			w.slowCommand(),
		)
		wait := w.startHeadless(goal, "--restart=never")
		w.awaitFile("../migrating")
		w.killAgent()
		w.wantExit(wait(), killedStatus)
		runs := w.runIDs()

		w.reanchor(w.agent.resume(w.sessionID(), "Pick it up.")...)
		brief := w.briefWith("Pick it up.")
		pid, port := server.address()
		brief.has(goal, "+an unfinished line", "Expired")
		brief.section("Live processes").has(pid, port, "sh ../migrate.sh", "unknown")
		wantSlice(w, "runs", w.runIDs(), runs...)
	})
}

func TestResumeContinuesTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const pin = "Keep the API as it is."
		w.headless(goal, "--pin", pin)
		runs := w.runIDs()
		w.write("app.txt", "edited in between\n")

		w.reanchor(w.agent.resume(w.sessionID(), "Pick it up.")...)
		w.briefWith("Pick it up.").has(goal, pin, "+edited in between")
		wantSlice(w, "runs", w.runIDs(), runs...)
		w.wantRuns(1)
		w.wantEvents(protocol.Launched, 2)
	})
}

func TestResumeTheLatestContinuesTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.headless(goal)
		// The id that -d prints stays valid after the launch has joined the earlier run.
		id := w.reanchor(append([]string{"-d"}, w.agent.resumeLatest("Pick it up.")...)...).stdout
		w.reanchor("wait", strings.TrimSpace(id))
		w.briefWith("Pick it up.").has(goal)
		w.wantRuns(1)
	})
}

func TestForkGetsABrief(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(sh("echo 'an unfinished line' >> app.txt"))
		w.headless(goal)
		w.reanchor(w.agent.fork(w.sessionID(), "Try another way.")...)
		w.briefWith("Try another way.").has(goal, "+an unfinished line", "Expired")
	})
}
