package e2e

import (
	"testing"

	"reanchor/internal/setup/fakemodel"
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
