package e2e

import (
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

// The agent keeps its default permissions, and goes on using the paths that it was told at first.
func TestNoteAndScratchPathsOutlastAResumeAndAnUpgrade(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		// The home is under /tmp, which Codex's sandbox would leave writable.
		flags := []string{"-c", "sandbox_mode=workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"}
		if w.agent.name == claude.name {
			w.write("~/.claude/settings.json", "{}")
			flags = []string{"--permission-mode", "default", "--allowedTools", "Bash(sh:*)"}
		}
		w.write("../save.sh", `cd "$TMPDIR"/reanchor-???????? && echo 42 > total`)
		w.model.Play(sh("sh ../save.sh"), sh(w.agentCommand()+" note decision 'Before the upgrade.'"))
		w.reanchor(append([]string{"--gate=off"}, append(w.agent.headless(goal), flags...)...)...)
		scratch := w.path("tmp/reanchor-" + w.runIDs()[0])
		w.requestText(goal).has(w.agentCommand()+" note decision|", scratch)

		upgraded := copyBinary(w)
		w.mkdir("../other-tmp")
		w.setEnv("TMPDIR=" + w.path("other-tmp"))
		replies := []fakemodel.Reply{sh(w.agentCommand() + " note decision 'After the upgrade.'"), noOp(), compaction()}
		if w.agent.name == codex.name && usingRealAgents() { // Only it has a sandbox.
			replies[1] = sh("ln -sf /bin/false " + w.agentCommand())
		}
		w.model.Play(replies...)
		w.mustRun(upgraded, append([]string{"--gate=off"}, append(w.agent.resumeLatest("Round the refunds too."), flags...)...)...)

		for _, brief := range []namedText{w.briefWith("Round the refunds too."), w.briefs(1)[0]} {
			brief.has(w.agentCommand()+" note decision|", scratch+"\n", "Before the upgrade.")
		}
		w.briefs(1)[0].section("Decisions").has("After the upgrade.")
		w.file(scratch + "/total").equals("42\n")
		w.mustRun("cmp", upgraded, w.agentCommand())
		w.wantRuns(1)
	})
}

func TestBriefSaysWhatAChainCarriedOut(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		origin := w.newRemote()
		w.writeScript(origin.dir+"/hooks/update", "#!/bin/sh\n[ $1 != refs/heads/frozen ]\n")
		chain := func(branch string) string {
			return "git switch -c " + branch + " && git commit --allow-empty -m Fix-" + branch + " -m '" + strings.Repeat("Because. ", 40) +
				"' && git push -u origin HEAD"
		}
		w.model.Play(sh("ls internal/"), sh(chain("fix-tax")), sh(chain("frozen")+" 2>&1 | tail -5"), sh(chain("frozen")), compaction())
		w.headless("Fix the tax, and commit as you go.")

		origin.branches().equals("fix-tax\n")
		hash := func(branch string) string { return strings.TrimSpace(w.git("rev-parse", "--short", branch)) }
		brief := w.briefs(1)[0]
		brief.section("Approvals").lacks("Because", "Expired: commit", "pushed frozen").hasInOrder("you may commit",
			"did not push frozen to origin", "failed to commit on frozen",
			"failed to push frozen to origin", "committed on frozen: "+hash("frozen"),
			"pushed fix-tax to origin", "committed on fix-tax: "+hash("fix-tax")+" Fix-fix-tax")
		brief.section("Where you were").lacks("Because")
		brief.section("Errors and checks").has("already exists").lacks("internal/")
	})
}

func TestServerIsListedOnceAndEndsQuietly(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		server := w.newServer()
		// A package manager starts a script, which starts the server. Without the `exit`, a shell would exec its child.
		w.write("../dev.sh", "sh -c 'sh ../serve.sh'; exit $?\n")
		w.write("../serve.sh", server.foreground+"; exit $?\n")
		s := w.interactive() // a headless Claude Code would wait for its server
		w.model.Play(fakemodel.Background("sh ../dev.sh"), sh(server.waitReady), compaction())
		s.turn(goal)
		pid, port := server.address()
		live := w.briefs(1)[0].section("Live processes").has("listening on port "+port, pid).lacks("serve.sh", "server.js")
		wantEqual(w, "mentions of the server in\n"+live.body, strings.Count(live.body, "dev.sh"), 1)

		s.submit("/exit")
		if w.agent.name == claude.name && usingRealAgents() {
			s.WaitScreen("Exit and stop tasks")
			s.pressUntil("\r", "the dialog to close", func(screen string) bool { return !strings.Contains(screen, "Exit and stop tasks") })
		}
		w.awaitEvent(protocol.Ended, 1)
		w.reportText().lacks("interrupted, outcome unknown")
		w.model.Play(noOp(), compaction())
		w.reanchor(append([]string{"--gate=off"}, w.agent.resumeLatest("Round the refunds too.")...)...)
		resumed := w.latestBrief(w.requestWith("Round the refunds too.")).lacks("## Errors", "outcome unknown", "server.js")
		resumed.section("Live processes").lacks("exit ")
		wantEqual(w, "mentions of the server in\n"+resumed.body, strings.Count(resumed.section("Live processes").body, "dev.sh"), 1)
		w.briefs(2)[1].lacks("## Errors", "outcome unknown").section("Live processes").lacks("exit ")
	})
}

// latestBrief is like brief, for a request that still holds the brief of an earlier reset.
func (w *workspace) latestBrief(request fakemodel.Request) namedText {
	w.Helper()
	for len(request.Messages) > 1 && strings.Count(request.Text(), briefHeading) > 1 {
		request.Messages = request.Messages[1:]
	}
	return w.brief(request)
}
