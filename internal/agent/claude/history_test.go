package claude

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/historytest"
)

// In these rows, more is further fields, each followed by a comma.

func promptRow(text, more string) string {
	return fmt.Sprintf(`{%s"type":"user","cwd":"/app","message":{"role":"user","content":%s}}`, more, agent.QuoteJSON(text))
}

func callRow(id, tool, input string) string {
	return fmt.Sprintf(`{"type":"assistant","cwd":"/app","message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}}`, id, tool, input)
}

func bashRow(id, command string) string {
	return callRow(id, "Bash", fmt.Sprintf(`{"command":%q}`, command))
}

func resultRow(id, text string, failed bool, more string) string {
	return fmt.Sprintf(`{%s"type":"user","message":{"content":[{"type":"tool_result","content":%s,"is_error":%t,"tool_use_id":%q}]}}`,
		more, agent.QuoteJSON(text), failed, id)
}

func queueOperation(operation, text string) string {
	return fmt.Sprintf(`{"type":"queue-operation","operation":%q,"content":%q}`, operation, text)
}

func TestHistory(t *testing.T) {
	const report = "<task-notification>\n<tool-use-id>a</tool-use-id>\n<status>completed</status>\n<summary>Agent \"count\" finished</summary>\n" +
		"<result>Seventeen, see <result>x</result>.</result>\n</task-notification>"
	const ended = "<task-notification><tool-use-id>a</tool-use-id><status>failed</status>" +
		`<summary>Background command "make" failed with exit code 4</summary></task-notification>`
	historytest.Run(t, Adapter{}, []historytest.Case{
		{Name: "messages", Rows: []string{
			promptRow("Fix the totals", `"promptSource":"typed",`),
			`{"type":"assistant","message":{"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"On it"}]}}`,
			`{"type":"assistant","message":{"model":"<synthetic>","content":[{"type":"text","text":"No response requested."}]}}`,
			`{"type":"attachment","attachment":{"type":"hook_additional_context","content":["# reanchor brief"]}}`,
			promptRow("<command-message>tidy</command-message><command-name>/tidy</command-name><command-args>now</command-args>", ""),
		}, Want: []string{"person: Fix the totals", "agent: On it", "machine: No response requested.", "person: /tidy now"}},

		{Name: "prompts that no person wrote", Rows: []string{
			promptRow("Check the build", `"isMeta":true,`), promptRow("[reanchor] Go on", `"promptSource":"typed",`),
			promptRow("Count the callers", `"isSidechain":true,`), promptRow("[Request interrupted by user]", ""),
			promptRow("<local-command-caveat>Caveat</local-command-caveat>", `"isMeta":true,`), promptRow("<command-name>/model</command-name>", ""),
		}, Want: []string{"machine: Check the build", "machine: [reanchor] Go on", "machine: Count the callers", "machine: [Request interrupted by user]", "machine: /model"}},

		{Name: "queued prompts", Rows: []string{
			queueOperation("enqueue", "joins the turn"), `{"type":"attachment","attachment":{"type":"queued_command","prompt":"joins the turn"}}`,
			queueOperation("enqueue", "has no other row"), `{"type":"queue-operation","operation":"remove"}`,
			queueOperation("enqueue", "taken back"), queueOperation("popAll", "taken back"),
			queueOperation("enqueue", "waits"), promptRow("waits", ""),
		}, Want: []string{"person: joins the turn", "person: has no other row", "person: waits"}},

		{Name: "commands", Rows: []string{
			bashRow("a", "make"), bashRow("b", "make test"), resultRow("b", "Exit code 2\nbroken", true, ""), resultRow("a", "built", false, ""),
			bashRow("c", "grep x y"), resultRow("c", "(Bash completed with no output)", false, `"toolUseResult":{"returnCodeInterpretation":"No matches found"},`),
			bashRow("d", "git push"), resultRow("d", "held", true, `"toolDenialKind":"permission-rule",`),
			bashRow("e", "migrate"), resultRow("e", "Exit code 143\nCommand timed out after 1s", true, ""),
			bashRow("f", "deploy"), resultRow("f", rejectedPrefix, true, `"toolDenialKind":"user-rejected",`),
			promptRow("<bash-input>pwd</bash-input>", ""), promptRow("<bash-stdout>/app</bash-stdout><bash-stderr></bash-stderr>", ""),
			bashRow("g", "still runs"),
		}, Want: []string{
			"command in /app succeeded 0: make => built", "command in /app failed 2: make test => broken", "command in /app failed 1: grep x y",
			"command in /app refused: git push => held", "command in /app: migrate => Command timed out after 1s",
			"command in /app: deploy => " + rejectedPrefix, "command in /app by the person: pwd => /app", "command in /app: still runs",
		}},

		{Name: "a background command", Rows: []string{
			bashRow("a", "make"), resultRow("a", "running", false, `"toolUseResult":{"backgroundTaskId":"t1"},`), promptRow(ended, ""),
		}, Want: []string{
			"command in /app in the background failed 4: make => running",
			"machine: " + strings.TrimSuffix(strings.TrimPrefix(ended, notificationTag), "</task-notification>"),
		}},

		{Name: "files and other tools", Rows: []string{
			callRow("a", "Read", `{"file_path":"tax.go"}`), resultRow("a", "package tax", false, ""),
			callRow("b", "Edit", `{"file_path":"/app/tax.go","old_string":"float","new_string":"int"}`), resultRow("b", "<tool_use_error>not found", true, ""),
			callRow("c", "Write", `{"file_path":"/app/new.go","content":"package new"}`), resultRow("c", "created", false, ""),
			callRow("d", "mcp__db__query", `{"sql":"select","limit":5,"options":{"tables":["rates"],"dry":true}}`), resultRow("d", "rows", false, ""),
		}, Want: []string{
			"read /app/tax.go succeeded:  => package tax", "edit /app/tax.go failed: int\n[in place of]\nfloat => <tool_use_error>not found",
			"edit /app/new.go succeeded: package new => created", "tool mcp__db__query succeeded: select\n5\nrates => rows",
		}},

		{Name: "dialogs", Rows: []string{
			bashRow("a", "git push"), resultRow("a", rejectedPrefix+" To tell you how to proceed, the user said:\nuse a branch\n\nNote: The user's next message may", true, ""),
			callRow("b", "AskUserQuestion", `{"questions":[{"question":"Which \"db\"?"}]}`),
			resultRow("b", "answered", false, `"toolUseResult":{"questions":[],"answers":{"Which \"db\"?":"sqlite"},"annotations":{"Which \"db\"?":{"notes":"for now"}}},`),
		}, Want: []string{
			"command in /app refused: git push => " + rejectedPrefix, "person in a dialog: use a branch",
			`tool AskUserQuestion succeeded: Which "db"? => answered`, "person in a dialog to Which \"db\"?: sqlite\nfor now",
		}},

		{Name: "subagents", Rows: []string{
			callRow("a", "Agent", `{"description":"count","prompt":"Count them"}`), resultRow("a", "launched", false, `"toolUseResult":{"isAsync":true},`),
			callRow("b", "Task", `{"description":"look","prompt":"Look"}`),
			resultRow("b", "Found it\nagentId: 1", false, `"toolUseResult":{"content":[{"type":"text","text":"Found it"}]},`),
			queueOperation("enqueue", report), promptRow(report, `"promptSource":"system",`),
		}, Want: []string{
			"report in the background: count\nCount them", "report succeeded: look\nLook => Found it",
			`report succeeded: Agent "count" finished => Seventeen, see <result>x</result>.`,
		}},

		{Name: "compactions", Rows: []string{
			`{"type":"system","subtype":"compact_boundary"}`, promptRow("So far", `"isCompactSummary":true,`), `{"type":"system","subtype":"compact_boundary"}`,
		}, Want: []string{"summary: So far", "summary: "}},

		{Name: "fields of other types", Rows: []string{
			`{"type":"user","message":7}`, `{"type":"assistant","message":{"content":[null,{"type":"tool_use","id":1,"name":"Bash","input":[]}]}}`, `{"type":[]}`,
		}, Want: []string{"command: "}},
	})
}

func TestHistoryReadsSavedOutputs(t *testing.T) {
	dir := t.TempDir()
	transcript := filepath.Join(dir, "projects/app/fork.jsonl")
	long, background, elsewhere := filepath.Join(dir, "projects/app/s/tool-results/a.txt"), filepath.Join(dir, "tasks/t1.output"), filepath.Join(dir, "private")
	fixture.Write(t, long, "the whole output")
	fixture.Write(t, background, "listening")
	fixture.Write(t, elsewhere, "not an output")
	preview := func(path string) string {
		return savedPrefix + "\nOutput too large. " + savedLabel + path + "\n\nPreview"
	}
	running := backgroundLabel + background + ". You will be notified."
	fixture.Write(t, transcript, strings.Join([]string{
		bashRow("a", "long"), resultRow("a", preview(long), false, ""),
		bashRow("b", "serve"), resultRow("b", running, false, `"toolUseResult":{"backgroundTaskId":"t1"},`),
		bashRow("c", "echo"), resultRow("c", preview(elsewhere), false, ""),
		bashRow("d", "gone"), resultRow("d", preview(long+"x"), false, `"toolUseResult":{"stdout":"its start"},`),
	}, "\n"))
	source := agent.HistorySource{Path: transcript, SavedOutputs: true}
	historytest.Want(t, Adapter{}.History(source),
		"command in /app succeeded 0: long => the whole output",
		"command in /app in the background: serve => "+running+"\nlistening",
		"command in /app succeeded 0: echo => "+preview(elsewhere),
		"command in /app succeeded 0: gone => its start",
		"error: open "+long+"x: no such file or directory")
}

func TestHistoryLeavesOutUnwantedOutputsButNotOutcomes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	fixture.Write(t, path, bashRow("a", "make")+"\n"+resultRow("a", "Exit code 2\nbroken", true, ""))
	source := agent.HistorySource{Path: path, NeedsOutput: func(agent.Entry) bool { return false }}
	historytest.Want(t, Adapter{}.History(source), "command in /app failed 2: make")
}

func TestHistoryOfCapturedSessions(t *testing.T) {
	for name, want := range map[string]string{
		"tools":    "command in /src/app succeeded 0: echo out; echo err >&2 => out\nerr",
		"dialogs":  "command in /home/user/repo refused: touch granted",
		"subagent": "machine: SUB-PROMPT",
	} {
		source := agent.HistorySource{Path: "testdata/transcripts/" + name + ".jsonl"}
		lines := historytest.Lines(Adapter{}.History(source))
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, want) }) {
			t.Errorf("%s lacks %q:\n%s", name, want, strings.Join(lines, "\n"))
		}
		historytest.WantNoneSkipped(t, Adapter{}, source)
	}
}
