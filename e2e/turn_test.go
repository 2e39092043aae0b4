package e2e

import (
	"testing"

	"reanchor/internal/setup/fakemodel"
)

func TestGoalContinuationGetsATurnNote(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		idle := fakemodel.Shell("true")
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
		w.awaitRequests("the edit's result", func(rs fakemodel.Requests) bool { return len(rs.Of(fakemodel.Main)) == 2 })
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
		w.model.Play(fakemodel.Shell("echo edit >> app.txt"))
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
