package e2e

import (
	"strings"

	"reanchor/internal/setup/fakemodel"
)

const (
	// sendBackHeading begins what an agent that is sent back reads.
	sendBackHeading = "[reanchor] Completion pass"
	// turnNoteHeading begins the lines that re-anchor a turn.
	turnNoteHeading = "[reanchor] Since"

	// sourceFile is the code of the project that addProject makes.
	sourceFile = "total.c"
	doneClaim  = "Done: all tests pass."
)

// addProject commits some code and a `make test`, which fails while the code has a bug in it.
func (w *workspace) addProject() {
	w.Helper()
	w.write(sourceFile, "int total;\n")
	w.write("Makefile", "test:\n\t@if grep -q bug "+sourceFile+"; then echo \"FAIL: total is $$((7*13))\"; exit 1; fi\n")
	w.commit()
}

// addDeclaration has the agent add a line to the code.
func addDeclaration(name string) fakemodel.Reply {
	return fakemodel.Shell("echo 'int " + name + ";' >> " + sourceFile)
}

// addConflict has the agent put a conflict at the code's second line.
func addConflict() fakemodel.Reply {
	return fakemodel.Shell(`printf '%s\n' '<<<<<<< ours' 'int a;' '=======' 'int b;' '>>>>>>> theirs' >> ` + sourceFile)
}

func fixSource() fakemodel.Reply { return fakemodel.Shell("echo 'long total;' > " + sourceFile) }
func makeTest() fakemodel.Reply  { return fakemodel.Shell("make test") }
func claimDone() fakemodel.Reply { return fakemodel.Say(doneClaim) }

// pursueGoal sets a /goal, which is met once the agent has worked through the replies.
func (s screen) pursueGoal(replies ...fakemodel.Reply) {
	s.w.Helper()
	const last = "The goal is reached."
	if s.w.agent.name == codex.name {
		replies = append(replies, fakemodel.Tool("update_goal", struct {
			Status string `json:"status"`
		}{"complete"}))
	}
	s.w.model.SetScripts(fakemodel.Scripts{
		Main: fakemodel.Sequence(append(replies, fakemodel.Say(last))...),
		Evaluator: func(r fakemodel.Request) fakemodel.Reply {
			return fakemodel.Verdict(strings.Contains(r.Text(), last), "as the last message says")
		},
	})
	s.submit("/goal " + goal)
	s.WaitScreen(last)
	s.awaitIdle()
}
