package gemini

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/historytest"
)

// textRow has no model, like the person's messages and Gemini's copies of any.
func textRow(id string, second int, kind, text string) string {
	return fmt.Sprintf(`{"id":%q,"timestamp":"2026-12-25T11:00:%02dZ","type":%q,"content":[{"text":%q}]}`, id, second, kind, text)
}

func callRow(id, tool, args, status, output, more string) string {
	return fmt.Sprintf(`{"id":%q,"type":"gemini","content":"","model":"m","toolCalls":[{%s"id":%q,"name":%q,"args":%s,"status":%q,`+
		`"result":[{"functionResponse":{"response":{"output":%q}}}]}]}`, id, more, id, tool, args, status, output)
}

func TestHistory(t *testing.T) {
	const context = "<session_context>today" + sessionContextEnd
	historytest.Run(t, Adapter{}, []historytest.Case{
		{Name: "messages", Rows: []string{
			`{"sessionId":"s","kind":"main"}`, textRow("a", 0, "user", context),
			textRow("b", 1, "user", "Fix @.env\n"+referencedFiles+"\nKEY=1\n<hook_context># reanchor brief</hook_context>"),
			`{"id":"c","type":"gemini","content":"On","model":"m"}`, `{"$set":{"lastUpdated":"now"}}`, `{"id":"c","type":"gemini","content":"On it","model":"m"}`,
			textRow("d", 2, "user", "[reanchor] Go on"), `{"id":"e","type":"info","content":"Request cancelled."}`,
		}, Want: []string{"person: Fix @.env", "agent: On it", "machine: [reanchor] Go on"}},

		{Name: "calls", Rows: []string{
			callRow("a", shellTool, `{"command":"make"}`, "scheduled", "", ""),
			callRow("a", shellTool, `{"command":"make"}`, "success",
				"<untrusted_context>\nOutput: broken\nExit Code: 2\nProcess Group PGID: 9\n</untrusted_context>\n\n<hook_context>a brief</hook_context>", ""),
			`{"id":"r","type":"user","content":[{"functionResponse":{"response":{"output":"broken"}}}]}`,
			callRow("b", shellTool, `{"command":"git push"}`, "error", "Tool execution blocked: held", ""),
			callRow("c", shellTool, `{"command":"serve"}`, "success", "Command moved to background", ""),
			callRow("d", "replace", `{"file_path":"/app/a","old_string":"float","new_string":"int"}`, "success", "modified", ""),
			callRow("e", "read_file", `{"file_path":"/app/b"}`, "error", "not found", ""),
			callRow("f", "invoke_agent", `{"agent_name":"generalist","prompt":"Count"}`, "success", "Subagent finished.\nResult:\n"+`{"response": "Seven"}`, ""),
			callRow("g", "ask_user", `{"questions":[{"question":"Which?"}]}`, "success", `{"answers":{"0":"sqlite"}}`, ""),
			callRow("h", "exit_plan_mode", `{}`, "success", "Plan rejected. User feedback: smaller\n\nThe plan is stored at p", ""),
		}, Want: []string{
			"command failed 2: make => broken", "command refused: git push => Tool execution blocked: held",
			"command in the background: serve => Command moved to background", "edit /app/a succeeded: int\n[in place of]\nfloat => modified",
			"read /app/b failed:  => not found", "report succeeded: generalist\nCount => Seven",
			`tool ask_user succeeded: Which? => {"answers":{"0":"sqlite"}}`, "person in a dialog to Which?: sqlite",
			"tool exit_plan_mode succeeded:  => Plan rejected. User feedback: smaller\n\nThe plan is stored at p",
			"person in a dialog to plan: smaller",
		}},

		{Name: "a compaction writes the kept messages again", Rows: []string{
			textRow("a", 1, "user", "Fix it"),
			textRow("b", 5, "user", "So far"), textRow("c", 5, "gemini", summaryReply), textRow("d", 5, "user", "Fix it"), textRow("e", 5, "gemini", "a copy"),
			`{"$patch":{"removeIds":["a"]}}`, textRow("f", 5, "user", "Go on"),
		}, Want: []string{"person: Fix it", "summary: So far", "person: Go on"}},

		{Name: "a compaction in an older version", Rows: []string{
			textRow("a", 1, "user", "Fix it"),
			`{"$set":{"messages":[` + textRow("b", 5, "user", context+"So far") + "," + textRow("c", 5, "gemini", summaryReply) + "," + textRow("d", 5, "user", "Fix it") + `]}}`,
		}, Want: []string{"person: Fix it", "summary: So far"}},
	})
}

func TestHistoryOfAProject(t *testing.T) {
	project := t.TempDir()
	transcript := filepath.Join(project, "chats/session-2026-12-25T11-00-5e551000.jsonl")
	cut := func(name string) string {
		return tooLarge + " For full output see: /gone/.gemini/tmp/app/tool-outputs/" + name + "\n<untrusted_context>\nOutput: start\nExit Code: 3\n</untrusted_context>"
	}
	shown := strings.Repeat("shown ", 50)
	fixture.Write(t, filepath.Join(project, ".project_root"), "/app\n")
	fixture.Write(t, filepath.Join(project, "tool-outputs/session-s/a.txt"), "Output: the whole\nExit Code: 3")
	fixture.Write(t, filepath.Join(project, "chats/s/child.jsonl"), callRow("a", "read_file", `{"file_path":"tax.go"}`, "success", "package tax", ""))
	fixture.Write(t, transcript, callRow("a", shellTool, `{"command":"saved"}`, "success", cut("session-s/a.txt"), "")+"\n"+
		callRow("b", shellTool, `{"command":"deleted"}`, "success", cut("session-s/b.txt"), `"resultDisplay":"`+shown+`",`))

	source := agent.HistorySource{Path: transcript, Session: "s", SavedOutputs: true}
	historytest.Want(t, Adapter{}.History(source), "command in /app failed 3: saved => the whole", "command in /app failed 3: deleted => "+shown)
	historytest.Want(t, Adapter{}.History(Adapter{}.Subagents(source)[0]), "read /app/tax.go succeeded:  => package tax")

	// Gemini itself deletes the first of these.
	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: strings.Replace(transcript, "11-00", "12-00-1", 1)}))
	lost := strings.Replace(transcript, "5e551000", "0ther000", 1)
	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: lost}), "error: open "+lost+": no such file or directory")
}
