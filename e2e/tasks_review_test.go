package e2e

import (
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const (
	threeTasks = "\ufeff# Plan\r\n\r\n- [x] Choose a name\r\n- [ ] Write the lexer\r\n" +
		"- [ ] Write the parser,\r\n  then push it.\r\n  approve push\r\n- [ ] Write the printer\r\n"
	reviewerPrompt = "You are the reviewer"
)

func TestThreeTasksRunInThreeSessions(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write("TODO.md", threeTasks)
		w.commit()
		w.model.Play(
			sh(`echo lexer >> app.txt; sed 's/\[ \]/[x]/' TODO.md > ../ticked; cat ../ticked > TODO.md`), say("A thought on the lexer."),
			sh("echo parser >> app.txt; git push"), say("A thought on the parser."),
			sh("echo printer >> app.txt"), say("Printed."),
		)
		withoutPrompt := w.agent.headless("")[:2]
		w.reanchor(append([]string{"--tasks=TODO.md", "--verify=test -s app.txt", "--gate=off", "--pin=Keep the API."}, withoutPrompt...)...)

		w.briefWith("Your task, 2 of 4").section("Objective").has("Write the lexer", "Keep the API.").lacks("parser", "printer")
		second := w.requestWith("Your task, 3 of 4")
		w.brief(second).section("Objective").has("Write the parser,\n  then push it.", "Keep the API.")
		w.expect("the second session", second.Text()).lacks("A thought on the lexer.")
		w.requestText("Your task, 4 of 4").lacks("A thought on")
		w.wantSessions(3)
		w.wantEvents(protocol.Held, 1)
		w.wantEvents(protocol.Approved, 0)
		w.file("TODO.md").equals(strings.ReplaceAll(threeTasks, "[ ]", "[x]"))
		w.output("report").has("Outcome: verified", "passed, 4 of 4: Write the printer").lacks("restart")
	})
}

func TestFailingTaskStaysOpenUntilResumed(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const tasks = "1. [ ] Write the lexer\n2. [ ] Write the parser\n"
		w.write("TODO.md", tasks)
		w.model.Play(sh("printf '1. [x] Write the lexer\n2. [x] Write the parser\n' > TODO.md"))
		flags := []string{"--tasks=TODO.md", "--verify=cat done.txt", "--gate=off", "--max-rounds=2", "--review"}
		w.wantExit(w.tryHeadless(goal, flags...), 123).has("task 1 of 2 stays open")
		w.requestWith("done.txt: No such file")
		w.file("TODO.md").equals(tasks)
		w.wantEvents(protocol.ReviewBegan, 0)

		w.write("TODO.md", strings.Replace(tasks, "[ ]", "[X]", 1))
		w.model.Play(sh("echo > done.txt"))
		w.reanchor("resume", "--review=false")
		w.briefWith("Your task, 2 of 2").section("Objective").has(goal, "Write the parser")
		w.file("TODO.md").has("1. [X]", "2. [x]")
	})
}

func TestReviewerGetsTheDiffAndNoReasoning(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write(".context/handoff.md", "## Decisions\n- PRIVATE handoff\n")
		w.model.Play(
			sh(reanchorPath()+" note decision 'PRIVATE note'; echo 'a committed line' >> app.txt; "+
				"git commit -qam 'Add a line'; echo 'a loose line' > new.txt"),
			sh("echo PRIVATE failure; false"),
			say("PRIVATE claim. Shall I go on?"),
			sh("echo meddled >> new.txt"),
			w.killAgentOnRequest(),
			say("app.txt:2 has no <b>test</b>."),
		)
		args := claude.jsonOutput(goal)
		if w.agent.name == codex.name {
			args = []string{"codex", "exec", "-o", w.path("result"), goal}
		}
		r := w.reanchor(append([]string{"--review", "--gate=report"}, args...)...)

		request := w.requestWith(reviewerPrompt)
		w.brief(request).has(goal, "+a committed line", "+a loose line", "Add a line", "Change nothing")
		requests := w.requests(fakemodel.Main)
		for _, r := range []fakemodel.Request{request, last(requests)} {
			w.expect("the reviewer's request", string(r.Body)).has(reviewerPrompt).lacks("PRIVATE", "Shall I go on", restartPrompt)
		}
		w.expect("the output", r.stdout).has("PRIVATE claim").lacks("has no")
		if w.agent.name == codex.name {
			w.file("../result").has("PRIVATE claim")
		} else {
			w.expect("stdout", r.stdout).isJSON()
		}

		w.reportText().hasInOrder("changed files, although it was told not to: new.txt", "The reviewer's findings",
			"app.txt:2 has no", "What the agent says it did", "PRIVATE claim")
		w.reportText("--json").has(`"finished": true`, `"changed_tree": true`, `"findings": "app.txt:2`)
		w.reportText("--markdown").has("    app.txt:2 has no")
		w.reportText("--html").has("has no &lt;b&gt;test")
	})
}

func TestReviewThatIsCutOffIsNotDone(t *testing.T) {
	w := agentWorkspace(t, claude)
	limit, _ := w.shortUsageLimit()
	w.model.Play(sh("echo more >> app.txt"), say("The claim."), w.killAgentOnRequest(), limit, say("No findings."))
	w.wantExit(w.tryHeadless(goal, "--review", "--gate=off", "--max-restarts=0"), killedStatus)
	w.reportText().has("Outcome: incomplete", "The review has not finished", "The claim.")

	w.write("app.txt", "edited in between\n")
	w.reanchor("resume")
	w.reportText().hasInOrder("No findings.", "The claim.").lacks("has not finished", "The reviewer changed")
}

func TestTasksAndAReviewOnAScreen(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write("TODO.md", "- [ ] Write the lexer\n- [ ] Write the parser\n")
		w.model.Play(
			say("Too early."), sh("echo > done.txt"), say("Lexed."),
			say("Nothing to do."), say("Parsed."), say("One flaw. Shall I mend it?"))
		w.reanchor("-d", "--tasks=TODO.md", "--verify=cat done.txt", "--gate=off", "--review", w.agent.name)
		w.reanchor("wait")
		w.briefWith(reviewerPrompt).has("- Write the lexer\n- Write the parser")
		w.file("TODO.md").lacks("[ ]")
		w.output("report").hasInOrder("One flaw.", "Parsed.")
	})
}
