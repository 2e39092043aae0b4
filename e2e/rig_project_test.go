package e2e

import (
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
