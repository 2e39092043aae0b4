package opencode

import (
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/historytest"
)

// historyFile is written by testdata/make_history.py.
const historyFile = "testdata/history.db"

func TestHistory(t *testing.T) {
	source := agent.HistorySource{Path: historyFile, Session: "main", SavedOutputs: true}
	historytest.Want(t, Adapter{}.History(source),
		"person: Fix the totals",
		"read /app/notes.md succeeded:  => <path>/app/notes.md</path>\nattached",
		"agent: On it",
		"command in /app/sub failed 2: make => broken",
		"edit /app/tax.go succeeded: int\n[in place of]\nfloat => applied",
		"read /app/none failed:  => not found",
		"command in /app refused: git push => "+feedbackPrefix+"use a branch",
		"person in a dialog: use a branch",
		"tool question succeeded: Which? => answered sqlite",
		"person in a dialog to Which?: sqlite",
		"report succeeded: count\nCount them => Seven",
		"summary: So far",
		"machine: Continue",
		"command in /app succeeded 0: seq => the whole output",
		"command in /app: serve => listening")
	historytest.WantNoneSkipped(t, Adapter{}, source)

	children := Adapter{}.Subagents(source)
	if len(children) != 1 {
		t.Fatalf("subagents = %+v, want one", children)
	}
	historytest.Want(t, Adapter{}.History(children[0]), "agent: Seven")
}

func TestHistoryNamesWhatItCannotRead(t *testing.T) {
	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: historyFile, Session: "damaged"}),
		"person: before", "error: cannot read testdata/history.db: it has a damaged row", "person: after")
	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: historyFile, Session: "deleted"}),
		"error: cannot read testdata/history.db: it has nothing of the session deleted")
	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: "testdata/make_history.py", Session: "main"}),
		"error: cannot read testdata/make_history.py: it is not an SQLite database")
}
