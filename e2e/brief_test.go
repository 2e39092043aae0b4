package e2e

import (
	"path/filepath"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func TestBackgroundServerAndFailedJob(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		server := w.newServer()
		w.write("../job.sh", w.waitCommand("go")+"; echo $$ > ../job; exit 7\n")
		w.write("../finish.sh", "echo > ../go; "+w.waitCommand("job")+`; while kill -0 "$(cat ../job)" 2>/dev/null; do :; done`)
		s := w.interactive() // a headless Claude Code would wait for its server
		w.model.Play(
			fakemodel.Background(server.foreground),
			fakemodel.Background("sh ../job.sh"),
			sh(server.waitReady),
			sh("sh ../finish.sh"),
			compaction(),
		)
		s.turn(goal)

		pid, port := server.address()
		w.briefs(1)[0].section("Live processes").has(port).hasInOrder(pid, "Ended", "job.sh")
	})
}

func TestSkillIsNamedForReopening(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		skill := filepath.Join(w.agent.skillsDir, "rounding", "SKILL.md")
		w.write(skill, "---\nname: rounding\ndescription: How to round money.\n---\nRound half to even.\n")
		w.commit()
		load := sh("sed -n 1,200p " + skill) // Codex has no tool for it
		if w.agent.name == claude.name {
			load = toolCall("Skill", `{"skill":"rounding"}`)
		}
		w.model.Play(load, compaction())
		w.headless(goal)
		w.briefs(1)[0].section("Reopen").has(skill)
	})
}

func TestPassedCheckGoesStale(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write("Makefile", "test:\n\t@echo ok\n")
		w.commit()
		w.model.Play(sh("make test"), compaction(), sh("echo edit >> app.txt"), compaction())
		w.headless(goal)

		briefs := w.briefs(2)
		briefs[0].section("Errors and checks").has("make test", "current").lacks("stale")
		briefs[1].section("Errors and checks").has("make test", "stale")
	})
}

const subagentTask = "Count the callers of round_total."

func TestSubagentGetsItsTaskBack(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.useDirectTools()
		w.write("app.txt", "an unfinished line\n")
		w.model.SetScripts(fakemodel.Scripts{
			Main:     fakemodel.Sequence(w.agent.startSubagent(subagentTask), fakemodel.Hang()),
			Subagent: fakemodel.Sequence(noOp(), noOp(), compaction(), noOp(), fakemodel.Hang()),
		})
		w.startHeadless(goal)
		w.awaitRequests("the subagent's steps", func(rs fakemodel.Requests) bool { return len(rs.Subagents().Of(fakemodel.Main)) == 5 })

		requests := w.model.Requests()
		steps := requests.Subagents().Of(fakemodel.Main)
		w.brief(steps[0]).has("app.txt")
		first, second := steps[3], steps[4] // after the compaction
		w.expect("the first request after compaction", first.Text()).has(fakemodel.Summary, subagentTask)
		w.brief(second).section("Objective").has(subagentTask)
		// Codex keeps the task by itself, but runs no hook that can add context until the next tool call.
		if w.agent.name != codex.name {
			w.brief(first).section("Objective").has(subagentTask)
		}
		for _, request := range requests.Parent() {
			w.expect("the parent's request", request.Text()).lacks(briefHeading)
		}
	})
}

func TestWorkingSubagentIsListed(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		working := make(chan struct{})
		w.model.SetScripts(fakemodel.Scripts{
			Main:     fakemodel.Sequence(w.agent.startSubagent(subagentTask), compaction().Before(w.blockUntil(working)), fakemodel.Hang()),
			Subagent: fakemodel.Sequence(fakemodel.Hang().Before(func() { close(working) })),
		})
		w.startHeadless(goal)
		w.awaitCompaction()

		listed := subagentTask
		if w.agent.name == codex.name && usingRealAgents() {
			listed = "task unknown" // Its default model encrypts the task.
		}
		w.briefs(1)[0].section("Live processes").has("Subagents still at work", listed)
		w.wantEvents(protocol.SubagentEnded, 0)
	})
}

func TestGoalContinuationGetsATurnNote(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		idle := noOp()
		w.interactive().pursueGoal(addDeclaration("cents"), makeTest(), claimDone(), idle, claimDone(), idle, claimDone())

		// The third turn follows one that changed nothing.
		w.wantMessages(turnNoteHeading, 1)[0].has(sourceFile)
		w.expect("the continuation's second request", w.mainRequests()[4].Text()).has(turnNoteHeading)
		w.wantMessages(sendBackHeading, 0)
	})
}

func TestInterruptedTurnGetsATurnNote(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		s := w.interactive()
		w.model.Play(addDeclaration("cents"), fakemodel.Hang())
		s.submit(goal)
		w.awaitMainRequests(2)
		s.Send("\x1b")
		s.WaitScreen("nterrupted")
		s.awaitIdle()
		s.turn("Go on.")

		w.wantMessages(turnNoteHeading, 1)[0].has("interrupted", sourceFile)
	})
}

func TestOutsideChangesGetATurnNote(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		s := w.interactive()
		w.model.Play(sh("echo edit >> app.txt"))
		s.turn(goal)
		s.turn("Nothing has changed since.")
		w.wantMessages(turnNoteHeading, 0)

		w.write("docs/rules.md", "Amounts are in euros.\n")
		s.turn("A file has.")
		w.wantMessages(turnNoteHeading, 1)[0].has("docs/rules.md").lacks("app.txt")

		w.git("switch", "--create", "hotfix")
		s.turn("The branch has.")
		w.wantMessages(turnNoteHeading, 2)[1].has("hotfix")
	})
}
