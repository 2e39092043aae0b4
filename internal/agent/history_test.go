package agent_test

import (
	"path/filepath"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/store/journal"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/historytest"
	"reanchor/internal/text/rawjson"
	"reanchor/protocol"
)

func TestJournalHistory(t *testing.T) {
	failed, lateExit := event.CommandEnded("a", "broken"), event.CommandEnded("a", "")
	lateExit.Exit = new(2)
	verified := event.Verified("make test", "/app", "", 1)
	verified.Text = "one fails"
	bySubagent := event.TurnEnded("left out", 0)
	bySubagent.Subagent = "child"
	j := journal.Journal{Path: filepath.Join(t.TempDir(), "journal.jsonl")}
	fixture.Must(t, j.Append(
		event.Launched(&protocol.Launch{Goal: "All green", Pins: []string{"No floats"}}), event.Prompted("Fix it", false),
		event.CommandStarted("a", "make", "/app"), failed, lateExit,
		event.CommandStarted("b", "git push", "/app"), event.CommandEndedAs(protocol.Refused, "b", ""),
		event.FileEdited("/app/tax.go"), event.Answered("Which?", "sqlite"), event.Reset(protocol.Compaction), event.Reset(protocol.Resume),
		event.Noted("next", "by the agent"), event.AsByPerson(event.Noted("next", "Use cents")), bySubagent,
		event.TurnEnded("Done", 0), verified, event.Prompted("[reanchor] Go on", true), event.CommandStarted("a", "make", "/app"),
	))
	inMain := func(e protocol.Event) bool { return e.Subagent == "" }
	historytest.Want(t, agent.JournalHistory(agent.HistorySource{Path: j.Path}, inMain),
		"person: All green\nNo floats", "person: Fix it", "command in /app failed 2: make => broken", "command in /app refused: git push",
		"edit /app/tax.go succeeded: ", "person in a dialog to Which?: sqlite", "summary: ", "person: Use cents", "agent: Done",
		"machine failed 1: reanchor ran `make test`\none fails", "machine: [reanchor] Go on", "command in /app: make")
}

func TestDamagedLinesAreReportedOnceAndAnUnfinishedOneIsNot(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	read := func(row rawjson.Object) ([]agent.Entry, error) {
		return agent.Message(agent.FromAgent, row.Get("say").Text()), nil
	}
	fixture.Write(t, path, `{"say":"one"}`+"\n"+`{"say":"unfini`)
	historytest.Want(t, agent.ReadRows(agent.HistorySource{Path: path}, read), "agent: one")

	fixture.Write(t, path, `{"say":"one"}`+"\n\x00\x00\n"+`{"say":"torn{"say":"joined"}`+"\n"+`{"say":"two"}`+"\n")
	historytest.Want(t, agent.ReadRows(agent.HistorySource{Path: path}, read),
		"agent: one", "error: "+agent.DamagedLine{Path: path}.Error(), "agent: two")
}
