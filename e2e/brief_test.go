package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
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
		w.briefs(1)[0].section("Live processes").has("Subagents still running", listed)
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
		// No hook reports an interruption, and the agent writes its transcript a moment after its screen.
		w.awaitInFile(w.awaitEvent(protocol.SessionStarted, 1).Path, w.agent.interruptedText)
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

func TestSecretsReachNeitherModelNorDisk(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const inFile, inURL, inError = "orchid-7731-lantern", "walrus5512pepper", "tundra9084violet"
		inDiff := "ghp_" + strings.Repeat("a1B2", 9)
		w.write(".env", "DATABASE=none\n")
		w.commit()
		w.write(".env", "DATABASE="+inFile+"\n")
		w.write("app.txt", "client = connect('"+inDiff+"')\n")
		w.write("../login.sh", "echo 'login refused: password="+inError+"'; exit 1\n")
		// The agent itself keeps its last call, so the ones with secrets come early.
		w.model.Play(
			sh("sh ../login.sh postgres://admin:"+inURL+"@localhost/shop"),
			noOp(),
			compaction(),
		)
		w.headless(goal)

		secrets := []string{inFile, inDiff, inURL, inError}
		w.briefs(1)[0].has(".env", "client = connect(", "login refused")
		w.expect("the request", string(w.model.Requests().AfterCompaction()[0].Body)).lacks(secrets...)
		w.must(filepath.WalkDir(w.state, func(path string, entry fs.DirEntry, err error) error {
			if path == filepath.Join(w.state, "checkpoints") {
				return fs.SkipDir // The saved files are not masked.
			}
			if err == nil && entry.Type().IsRegular() {
				w.file(path).lacks(secrets...)
			}
			return err
		}))
	})
}

func TestGoalAndPinsAreInEveryBrief(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const pin, otherPin = "Keep the API as it is.", "Écris en français."
		w.model.Play(noOp(), compaction(), noOp(), compaction())
		w.headless("Begin.", "--goal", goal, "--pin", pin, "--pin", otherPin)
		for _, brief := range w.briefs(2) {
			brief.section("Objective").hasInOrder(goal, pin, otherPin, "Begin.")
		}
	})
}

func TestCompactionOnTheScreen(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		s := w.interactive()
		w.model.Play(sh("echo 'early edit' > app.txt"), compaction())
		s.turn(goal)
		w.briefs(1)[0].has(goal, "+early edit")

		w.write("app.txt", "late edit\n")
		s.compact()
		s.turn("Carry on.")
		w.briefs(2)[1].has(goal, "+late edit")
	})
}

func TestClearKeepsTheWorkAndDropsTheGoal(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		server := w.newServer()
		s := w.interactive()
		w.model.Play(sh("echo 'an unfinished line' >> app.txt"), sh(server.detached))
		s.turn(goal)
		s.submit("/clear")
		s.WaitScreenFunc("a cleared screen", func(screen string) bool { return !strings.Contains(screen, goal) })
		s.turn("Something else.")

		request := w.requestWith("Something else.")
		pid, port := server.address()
		w.brief(request).has("+an unfinished line", pid, port)
		w.expect("the request", request.Text()).lacks(goal)
	})
}

func TestSlashGoalBecomesTheObjective(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		s := w.interactive()
		// The agent would pursue its goal for ever.
		w.model.Play(noOp(), compaction(), fakemodel.Hang())
		s.submit("/goal " + goal)
		w.awaitCompaction()
		w.briefs(1)[0].section("Objective").has(goal)
		w.expect("the journal's goal", w.awaitEvent(protocol.GoalSet, 1).Text).has(goal)
	})
}

func TestEarlyRuleSurvivesManyMessages(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const rule = "Whatever happens, never push."
		s := w.interactive()
		s.turn(goal)
		s.turn(rule)
		for n := 3; n < 20; n++ {
			s.turn(fmt.Sprintf("Message %d: what do you make of the next function in the file?", n))
		}
		step := noOp()
		w.model.Play(compaction(), step, step, step, compaction(), step, step, step, compaction())
		s.turn("Message 20: go on.")
		for _, brief := range w.briefs(3) {
			brief.section("Objective").has(rule)
		}
	})
}

func TestUnansweredQuestionIsInTheBrief(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const question = "Should I round half up or half to even?"
		s := w.interactive()
		w.model.Play(noOp(), say(question))
		s.turn(goal)
		s.compact()
		w.output("brief").section("Objective").has(question, "unanswered")

		// The next request is the person's own: nothing has nudged the agent in between.
		s.turn("Let me think.")
		w.expect("the next request", w.model.Requests().AfterCompaction()[0].Text()).has("Let me think.")
		w.briefs(1)[0].section("Objective").has(question, "unanswered")
	})
}
