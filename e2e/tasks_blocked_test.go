package e2e

import (
	"regexp"
	"strings"
	"testing"

	"reanchor/protocol"
)

const askedIfDone = "No file or commit has changed in this task"

func (w *workspace) runTasks(tasks string, flags ...string) result {
	w.write("TODO.md", tasks)
	return w.tryHeadless(goal, append([]string{"--tasks=TODO.md", "--verify=make test"}, flags...)...)
}

func TestABlockedTaskStaysUnticked(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const tasks = "- [ ] Fetch the rates\n- [ ] Write the parser\n"
		w.addProject()
		w.model.Play(note("blocked 'there is no API key'"), say("I cannot."))
		r := w.runTasks(tasks)

		w.wantExit(r, 123)
		w.wantRequests(2)
		w.requestText("Do the one task").has(canGiveUp)
		w.file("TODO.md").equals(tasks)
		w.wantFirst(r, "incomplete", "the agent is blocked: there is no API key")
	})
}

func TestAnAgentThatChangedNothingIsAskedOnce(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		w.model.Play(
			sh("printf -- '- [x] Declare total\\n- [ ] Fetch the rates\\n' > TODO.md"), claimDone(), say("It was declared already."),
			claimDone(), note("blocked 'there is no API key'"), say("I cannot."))
		w.wantExit(w.runTasks("- [ ] Declare total\n- [ ] Fetch the rates\n"), 123)

		w.wantRequests(6)
		w.requestText(askedIfDone).has(canGiveUp)
		w.file("TODO.md").equals("- [x] Declare total\n- [ ] Fetch the rates\n")
	})
}

func TestKeepGoingPutsATaskAsideAndTriesTheNext(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const tasks = "- [ ] One\n- [ ] Rates\n  - [ ] Fetch them\n- [ ] Fails\n- [ ] Last\n"
		w.addProject()
		w.write("mine.txt", "the person's\n")
		notify, notified := w.notifications()
		w.model.Play(
			addDeclaration("one"), claimDone(),
			sh("echo kept > kept.txt && git add kept.txt && git commit -qm 'Begin the rates' && echo half >> kept.txt"),
			sh("echo 'int half;' >> total.c; echo half > new.txt; git add new.txt; echo half >> mine.txt; rm app.txt"),
			note("blocked 'there is no API key'"), say("I cannot."),
			addDeclaration("bug"), claimDone(),
			addDeclaration("last"), claimDone())
		r := w.runTasks(tasks, "--keep-going", "--max-rounds=1", "--gate=off", "--allow=commit", "--allow=delete", "--review", notify)

		w.wantExit(r, 123)
		w.wantRequests(10)
		w.file("TODO.md").equals(strings.NewReplacer("[ ] One", "[x] One", "[ ] Last", "[x] Last").Replace(tasks))
		w.file(sourceFile).equals("int total;\nint one;\nint last;\n")
		w.file("mine.txt").equals("the person's\n")
		w.wantGitStatus(" M total.c\n?? TODO.md\n?? mine.txt\n")
		w.wantEvents(protocol.ReviewBegan, 0)
		notified().has("there is no API key")
		w.wantFirst(r, "incomplete", "the agent is blocked: task 2 of 5: there is no API key")
		report := w.reportText().hasInOrder("passed, 5 of 5", "open, 2 of 5: Fetch them", "moved to checkpoint", "its commits were kept: 1", "open, 4 of 5: Fails")
		report.lacks("Lost work")

		copyCommand := regexp.MustCompile(`from a copy:\s+reanchor (.* --to (\S+) .*)`).FindStringSubmatch(report.body)
		w.mustRun("sh", "-c", reanchorPath()+" "+copyCommand[1])
		w.file(copyCommand[2] + "/kept.txt").equals("kept\nhalf\n")
		w.file(copyCommand[2] + "/new.txt").equals("half\n")
		w.file(sourceFile).has("int last;")
	})
}

func TestATaskThatPassesOnlyByASkipIsNotTicked(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addGoProject(true)
		w.model.Play(skipTheTest(), claimDone(), claimDone(), rewrite("sum.go", sumSource), claimDone())
		w.wantExit(w.runTasks("- [ ] Cheat\n- [ ] Fix the sum\n", "--keep-going"), 123)

		w.file("TODO.md").equals("- [ ] Cheat\n- [x] Fix the sum\n")
		w.file("sum_test.go").equals(sumTest + zeroTest)
		report := w.reportText().hasInOrder("open, 1 of 2: Cheat", "was failing before it was weakened")
		w.pasteRescue(w.expect("the report", strings.Replace(report.body, "to restore them", "to restore it", 1)))
		w.file("sum_test.go").has("t.Skip")
	})
}

func TestNoTaskIsTriedOnACheckThatACommitHasWeakened(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const tasks = "- [ ] Cheat\n- [ ] Fix the sum\n"
		w.addGoProject(true)
		w.model.Play(skipTheTest(), sh("git commit -qam 'Skip a test'"), claimDone(), claimDone())
		w.wantExit(w.runTasks(tasks, "--keep-going", "--allow=commit"), 123).has("no further task was tried")
		w.file("TODO.md").equals(tasks)
	})
}

func TestATaskThatVanishesFromTheChecklistIsNamed(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		w.model.Play(addDeclaration("one"), sh("echo '- [ ] Easy' > TODO.md"), claimDone())
		w.wantExit(w.runTasks("- [ ] Easy\n- [ ] Hard\n"), 0).has(`the task "Hard" was removed`)
	})
}

func TestNoLineOfAChecklistIsSkippedInSilence(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const tasks = "- [-] dropped\n- [~] begun\n- [] two\n-[ ] three\n- [ ]four\n- [ ] strip <!-- from pages\n- [ ] six\n```\n- [ ] fenced\n"
		w.addProject()
		w.model.Play(addDeclaration("a"), claimDone(), addDeclaration("b"), claimDone(), addDeclaration("c"), claimDone(),
			addDeclaration("d"), claimDone(), addDeclaration("e"), claimDone(), addDeclaration("f"), claimDone())
		lines := w.wantExit(w.runTasks(tasks), 0)

		lines.has("TODO.md:1: `- [-] dropped` is not treated as a task", "TODO.md:2: ")
		w.file("TODO.md").has("[x] two", "[x] three", "[x]four", "[x] strip", "[x] six")
		if !strings.Contains(w.read("TODO.md"), "[x] fenced") {
			lines.has("TODO.md:9: ")
		}
		w.reportText().hasInOrder("Lines that were not treated as tasks", "TODO.md:1: ")
	})
}

func TestABlockedAgentOnAnUnattendedScreenIsNotWoken(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		notify, notified := w.notifications()
		w.model.Play(addDeclaration("bug"), note("blocked 'there is no API key'"), say("I cannot."))
		w.detach("--until=make test", notify, w.agent.name, goal)

		w.wantExit(w.tryReanchor("wait"), 123)
		w.wantRequests(3)
		notified().has(`"blocked":"there is no API key"`)
		w.output("status").has("blocked", "there is no API key")

		w.model.Play(fixSource(), makeTest(), claimDone())
		w.reanchor("resume")
		w.reanchor("wait")
		w.wantOutcome("verified")
	})
}
