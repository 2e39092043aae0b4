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

func TestFinishedSideRequestIsHistory(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const side = "On the side, fix the typo in the README."
		s := w.interactive("--goal", goal)
		s.turn(side)
		w.model.Play(compaction(), noOp(), compaction())
		s.turn("Back to the main work.")
		for _, brief := range w.briefs(2) {
			brief.section("Objective").hasInOrder(goal, "Back to the main work.", "History", side)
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
