package opencode

import (
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"

	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/historytest"
)

// newDatabase has the tables of OpenCode 1.19.5 that hold conversations. It stays open, as while OpenCode runs.
func newDatabase(t *testing.T) (path string, db *sqlite3.Conn) {
	path = filepath.Join(t.TempDir(), "open code?#%.db")
	db, err := sqlite3.Open(path)
	fixture.Must(t, err)
	t.Cleanup(func() { db.Close() })
	fixture.Must(t, db.Exec(fixture.ReadFile(t, "testdata/history.sql")))
	return path, db
}

func TestHistory(t *testing.T) {
	path, db := newDatabase(t)
	source := agent.HistorySource{Path: path, Session: "main", SavedOutputs: true}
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

	fixture.Must(t, db.Close())
	historytest.Want(t, Adapter{}.History(children[0]), "agent: Seven")
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("reading a closed database left %v", files)
	}
}

func TestHistoryNamesWhatItCannotRead(t *testing.T) {
	path, _ := newDatabase(t)
	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: path, Session: "damaged"}),
		"person: before", "error: cannot read "+path+": it has a damaged row", "person: after")
	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: path, Session: "deleted"}),
		"error: cannot read "+path+": it has no data for the session deleted")
	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: "testdata/history.sql", Session: "main"}),
		"error: cannot read testdata/history.sql: sqlite3: file is not a database")
}
