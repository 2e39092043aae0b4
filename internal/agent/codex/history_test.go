package codex

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/historytest"
)

const metaRow = `{"type":"session_meta","payload":{"cwd":"/app"}}`

func eventRow(payload string) string { return `{"type":"event_msg","payload":` + payload + `}` }
func itemRow(item string) string     { return eventRow(`{"type":"item_completed","item":` + item + `}`) }

func responseRow(format string, args ...any) string {
	return `{"type":"response_item","payload":` + fmt.Sprintf(format, args...) + `}`
}

func messageRow(role, text string) string {
	return responseRow(`{"type":"message","role":%q,"content":[{"text":%q}]}`, role, text)
}

func callRow(id, tool, arguments string) string {
	return responseRow(`{"type":"function_call","name":%q,"arguments":%q,"call_id":%q}`, tool, arguments, id)
}

func outputRow(id, output string) string {
	return responseRow(`{"type":"function_call_output","call_id":%q,"output":%q}`, id, output)
}

func customRows(id, tool, input, output string, between ...string) string {
	return strings.Join(append(append(
		[]string{responseRow(`{"type":"custom_tool_call","name":%q,"input":%q,"call_id":%q}`, tool, input, id)}, between...),
		responseRow(`{"type":"custom_tool_call_output","call_id":%q,"output":%q}`, id, output)), "\n")
}

func chunk(status, output string) string {
	return "Chunk ID: 1\nWall time: 1 seconds\nProcess " + status + "\nOutput:\n" + output
}

func executed(id, command, more string) string {
	return itemRow(fmt.Sprintf(`{"type":"CommandExecution","id":%q,"command":["/bin/bash","-lc",%q],"cwd":"file:///my%%20app",%s}`, id, command, more))
}

func TestHistory(t *testing.T) {
	const patch = "*** Begin Patch\n*** Add File: tax.go\n+package tax\n*** End Patch"
	historytest.Run(t, Adapter{}, []historytest.Case{
		{Name: "messages, old and new", Rows: []string{
			messageRow("developer", "# reanchor brief"), messageRow("user", "<environment_context>"),
			messageRow("user", "Fix it"), eventRow(`{"type":"user_message","message":"Fix it"}`),
			eventRow(`{"type":"agent_message","message":"On it"}`), messageRow("assistant", "On it"),
			messageRow("user", "And test"), itemRow(`{"type":"UserMessage","content":[{"text":"And test"}]}`),
			eventRow(`{"type":"user_message","message":"[reanchor] Go on"}`),
			eventRow(`{"type":"thread_goal_updated","goal":{"objective":"all green","status":"active"}}`),
		}, Want: []string{"person: Fix it", "agent: On it", "person: And test", "machine: [reanchor] Go on", "person: /goal all green"}},

		{Name: "what an early version adds", Rows: []string{eventRow(`{"type":"user_message","message":"<user_instructions>Use tabs"}`)},
			Want: []string{"machine: <user_instructions>Use tabs"}},

		{Name: "commands without items", Rows: []string{
			metaRow,
			callRow("a", "exec_command", `{"cmd":"make","workdir":"sub"}`), outputRow("a", chunk("exited with code 2", "broken")),
			callRow("b", "shell", `{"command":["ls","a b"]}`), outputRow("b", `{"output":"listed","metadata":{"exit_code":0}}`),
			callRow("c", "shell_command", `{"command":"pwd"}`), outputRow("c", "Exit code: 0\nWall time: 0 seconds\nOutput:\n/app"),
			callRow("d", "exec_command", `{"cmd":"git push"}`), outputRow("d", "Command blocked by PreToolUse hook: no"),
			callRow("e", "exec_command", `{"cmd":"sleep"}`), outputRow("e", "aborted by user after 3s"),
			callRow("f", "exec_command", `{"cmd":"long"}`),
			eventRow(`{"type":"exec_command_end","call_id":"f","aggregated_output":"whole","exit_code":0}`), outputRow("f", chunk("exited with code 0", "cut")),
		}, Want: []string{
			"command in /app/sub failed 2: make => broken", "command in /app succeeded 0: ls 'a b' => listed", "command in /app succeeded 0: pwd => /app",
			"command in /app refused: git push => Command blocked by PreToolUse hook: no", "command in /app: sleep => aborted by user after 3s",
			"command in /app succeeded 0: long => whole",
		}},

		{Name: "a command that is polled", Rows: []string{
			metaRow,
			callRow("a", "exec_command", `{"cmd":"migrate"}`), outputRow("a", chunk("running with session ID 7", "one ")),
			callRow("b", "write_stdin", `{"session_id":7,"chars":""}`), outputRow("b", chunk("running with session ID 7", "two ")),
			callRow("c", "write_stdin", `{"session_id":7,"chars":"yes"}`), outputRow("c", chunk("exited with code 1", "three")),
		}, Want: []string{"command in /app in the background failed 1: migrate => one two three", "tool write_stdin succeeded: yes"}},

		{Name: "commands with items", Rows: []string{
			callRow("a", "exec_command", `{"cmd":"make"}`), executed("a", "make", `"aggregated_output":"whole","exit_code":3`), outputRow("a", chunk("exited with code 3", "cut")),
			callRow("b", "exec_command", `{"cmd":"serve"}`), outputRow("b", chunk("running with session ID 7", "")), executed("b", "serve", `"exit_code":-1`),
			executed("c", "deploy", `"status":"declined"`), executed("d", "pwd", `"source":"user_shell","exit_code":0`),
		}, Want: []string{
			"command in /my app failed 3: make => whole", "command in /my app: serve", "command in /my app refused: deploy",
			"command in /my app by the person succeeded 0: pwd",
		}},

		{Name: "a script", Rows: []string{customRows("s", "exec", "await tools.run()", "Script completed",
			executed("exec-1", "make", `"exit_code":0`),
			itemRow(`{"type":"FileChange","id":"exec-2","status":"completed","changes":{"/app/a":{"unified_diff":"+two","move_path":"/app/b"}}}`),
			itemRow(`{"type":"McpToolCall","id":"exec-3","server":"db","tool":"query","arguments":{"sql":"select"},"status":"completed","result":{"content":[{"text":"rows"}]}}`),
		)}, Want: []string{
			"tool exec succeeded: await tools.run() => Script completed", "command in /my app within s succeeded 0: make",
			"edit /app/a /app/b within s succeeded: +two", "tool mcp__db__query within s succeeded: select => rows",
		}},

		{Name: "patches", Rows: []string{
			metaRow, customRows("a", "apply_patch", patch, "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess"),
			customRows("b", "apply_patch", patch, "apply_patch verification failed: no"),
			customRows("c", "apply_patch", patch, "Success", itemRow(`{"type":"FileChange","id":"c","status":"completed","changes":{"/app/tax.go":{"content":"package tax"}}}`)),
		}, Want: []string{
			"edit /app/tax.go succeeded 0: " + patch + " => Success", "edit /app/tax.go failed: " + patch + " => apply_patch verification failed: no",
			"edit /app/tax.go succeeded: package tax",
		}},

		{Name: "questions", Rows: []string{
			callRow("a", "request_user_input", `{"questions":[{"id":"q","question":"Which?"}]}`), outputRow("a", `{"answers":{"q":{"answers":["sqlite"]}}}`),
			strings.TrimSpace(fixture.ReadFile(t, "testdata/lines/answer-async.json")),
		}, Want: []string{"tool request_user_input succeeded: q\nWhich?", "person in a dialog to Which?: sqlite", "person in a dialog to Which database?: SQLite"}},

		{Name: "subagents", Rows: []string{
			callRow("a", "spawn_agent", `{"message":"Count them"}`), outputRow("a", `{"agent_id":"x"}`),
			callRow("b", "wait_agent", `{"targets":["x"]}`), outputRow("b", `{"status":{"x":{"completed":"Seven"}}}`),
			messageRow("user", "<subagent_notification>\n"+`{"agent_path":"y","status":{"completed":"Nine"}}`+"\n</subagent_notification>"),
			strings.TrimSpace(fixture.ReadFile(t, "testdata/lines/task.json")), strings.TrimSpace(fixture.ReadFile(t, "testdata/lines/report.json")),
		}, Want: []string{
			"report in the background: Count them", "tool wait_agent succeeded: x", "report succeeded: subagent x => Seven",
			"report succeeded: subagent y => Nine", "machine: SUBTASK count", "report succeeded: subagent /root/counter => sub done",
		}},

		{Name: "a subagent's copy of its parent's conversation", Rows: []string{
			`{"ordinal":0,"type":"session_meta","payload":{"subagent_history_start_ordinal":2}}`,
			`{"ordinal":1,` + messageRow("assistant", "the parent")[1:], `{"ordinal":2,` + messageRow("assistant", "the child")[1:],
		}, Want: []string{"agent: the child"}},

		{Name: "compactions", Rows: []string{
			messageRow("assistant", "Working"), `{"type":"compacted","payload":{"message":""}}`,
			messageRow("assistant", "So far"), `{"type":"compacted","payload":{"message":"A summary:\nSo far"}}`,
		}, Want: []string{"agent: Working", "summary: ", "summary: A summary:\nSo far"}},
	})
}

func TestHistoryFollowsAForkAndFindsSubagents(t *testing.T) {
	const parent, fork, child = "01a2ad09-0000-7000-8000-000000000001", "01a2ad09-0000-7000-8000-000000000002", "01a2ad09-0000-7000-8000-000000000003"
	sessions := t.TempDir()
	write := func(day, id string, rows ...string) string {
		path := filepath.Join(sessions, "2026/12", day, "rollout-2026-12-"+day+"T00-00-00-"+id+".jsonl")
		fixture.Write(t, path, strings.Join(rows, "\n")+"\n")
		return path
	}
	kept := messageRow("assistant", "kept")
	parentPath := write("24", parent, kept, messageRow("assistant", "after the fork"))
	forkPath := write("25", fork,
		fmt.Sprintf(`{"type":"session_meta","payload":{"history_base":{"thread_id":%q,"end_byte_offset":%d}}}`, parent, len(kept)+1), messageRow("assistant", "forked"))
	childPath := write("25", child,
		fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"source":{"subagent":{"thread_spawn":{"parent_thread_id":%q}}}}}`, child, parent))

	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: forkPath}), "agent: kept", "agent: forked")
	historytest.Want(t, Adapter{}.History(agent.HistorySource{Path: forkPath, Others: []string{parentPath}}), "agent: forked")
	found := Adapter{}.Subagents(agent.HistorySource{Path: parentPath, Session: parent})
	if len(found) != 1 || found[0].Path != childPath || found[0].Session != child {
		t.Errorf("subagents = %+v, want only %s", found, childPath)
	}
}
