package e2e

import (
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
)

func TestAProposalStandsBesideItsReply(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const proposal = "I would round once, in total()."
		s := w.interactive()
		w.model.Play(say(proposal), say("The first part is done."), compaction())
		s.turn("whats the fix? don't change anything yet")
		s.turn("yes do that")
		s.turn("continue")
		w.briefs(1)[0].section("Objective").hasInOrder("override", "anything yet", "[agent] "+proposal, "[user] yes do that").lacks("[user] continue")
	})
}

// addMigration returns a command that prints what no request has had before.
func (w *workspace) addMigration() fakemodel.Reply {
	w.writeScript("migrate.sh", "echo applied 00$((40 + 2))_refunds\n")
	w.commit()
	return sh("cd " + w.repo + " && ./migrate.sh up 2>&1 | tail -3")
}

func TestTheBriefSaysWhereTheAgentWas(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.model.Play(w.addMigration(), sh("cat > tax.py <<'EOF'\ndef round_cents(amount): pass\nEOF"), sh("cat wrong/path.py"))
		w.headless(goal, "--gate=off")
		w.model.Play(compaction())
		w.reanchor(append([]string{"--gate=off"}, w.agent.resumeLatest("Now the refunds.")...)...)
		brief := w.latestBrief(w.model.Requests().AfterCompaction()[0]).has(" recall WORD...")
		brief.section("Where you were").has("./migrate.sh up", "tax.py: round_cents").lacks("wrong/path.py")
		if usingRealAgents() { // Not every dialect of the fake agent writes outputs to a transcript.
			brief.section("Where you were").has("applied 0042_refunds")
		}
	})
}

func TestTheBriefOfAConversationThatBeganWithoutReanchor(t *testing.T) {
	needsRealAgent(t, "TestAConversationThatBeganWithoutReanchor")
	onAgents(t, allAgents(), func(w *workspace) {
		w.model.Play(say("I can migrate now or later."), w.addMigration(), sh("echo 7 > rates.txt"), say("The migration ran."))
		w.mustSucceed(w.startUnwrapped(w.agent.headless(goal))())
		w.mustSucceed(w.startUnwrapped(w.agent.resumeLatest("now"))())
		w.reanchor(w.agent.resumeLatest("RESUMED")...)

		brief := w.briefWith("RESUMED")
		brief.section("Objective").hasInOrder(goal, "[agent] I can migrate now or later.", "[user] now")
		brief.section("Where you were").has("The migration ran.", "./migrate.sh up", "applied 0042_refunds")
		brief.section("Repository").has("untracked rates.txt")
	})
}

func TestTheReasonForADeclinedCallIsInTheBrief(t *testing.T) {
	needsRealAgent(t, "TestWordsTypedIntoAPermissionDialog")
	w := agentWorkspace(t, claude)
	const reason, up = "use the copy instead", "\x1b[A"
	s := w.startOnScreen(reanchorPath(), "claude", "--settings", `{"permissions":{"ask":["Bash(make *)"]}}`)
	s.awaitAgent()
	w.model.Play(sh("make reset"), compaction())
	s.submit(goal)
	s.WaitScreen(dialogQuestion)
	s.pressUntil(up, "No to be selected", func(screen string) bool { return !strings.Contains(screen, "❯ 1.") })
	s.Send("\t")
	s.WaitScreen("tell Claude")
	// A dialog that has just opened takes no answer, and drops the words.
	w.eventually("the dialog to close", func() bool {
		s.Send(reason)
		s.WaitScreen("No, " + reason)
		s.Send("\r")
		s.WaitScreenFunc("the answer", func(screen string) bool {
			return dialogClosed(screen) || strings.Contains(screen, "No, and tell Claude")
		})
		return dialogClosed(s.Screen())
	})
	w.awaitCompaction()

	brief := w.briefs(1)[0].lacks("outcome unknown")
	brief.section("Objective").hasInOrder(goal, "make reset", "refused", reason)
	brief.section("Where you were").hasInOrder("make reset", "refused")
}

func TestASubagentsReportIsInTheBrief(t *testing.T) {
	needsRealAgent(t, "TestReportsAndTheLastMessage")
	w := agentWorkspace(t, claude)
	const report = "Three functions call round_total."
	ask := toolCall("Agent", `{"description":"Callers","prompt":%q,"subagent_type":"general-purpose","run_in_background":false}`, subagentTask)
	w.model.SetScripts(fakemodel.Scripts{Main: fakemodel.Sequence(ask, noOp(), compaction()), Subagent: fakemodel.Sequence(say(report))})
	w.headless(goal)
	w.briefs(1)[0].section("Where you were").has(report)
}

// Codex has no field for a reason: the dialog ends the turn, and the reason is the next prompt.
func TestACallThatIsDeclinedInCodexIsRefused(t *testing.T) {
	needsRealAgent(t, "TestALateRefusalReplacesAnInterruption")
	w := agentWorkspace(t, codex)
	const settings, down, escape = "~/.codex/config.toml", "\x1b[B", "\x1b[27u"
	w.write(settings, strings.NewReplacer("danger-full-access", "read-only", `"never"`, `"on-request"`).Replace(w.read(settings)))
	w.useDirectTools()
	w.agent.readyText = "Ask Codex"
	s := w.interactive("--gate=off")
	w.model.Play(toolCall("exec_command", `{"cmd":"./reset.sh","sandbox_permissions":"require_escalated","justification":"May I?"}`))
	s.submit(goal)
	s.WaitScreen("tell Codex")
	s.pressUntil(down, "the selection to move", func(screen string) bool { return !strings.Contains(screen, "› 1.") })
	s.Send(escape)
	s.WaitScreen("interrupted")
	w.model.Play(compaction())
	s.turn("use the copy instead")

	brief := w.briefs(1)[0].lacks("outcome unknown")
	brief.section("Objective").has("use the copy instead")
	brief.section("Where you were").hasInOrder("./reset.sh", "refused")
}
