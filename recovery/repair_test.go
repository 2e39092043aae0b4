package recovery

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestGeminiCompactionsAreCountedInBothTranscriptFormats(t *testing.T) {
	const (
		opening = `{"id":"o%d","type":"user","content":[{"text":"<session_context></session_context>"}]}`
		summary = `{"id":"s%d","type":"user","content":[{"text":"the same words"}]}`
		thanks  = `{"id":"t%d","type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]}`
		removed = `{"$patch":{"removeIds":["m%d"]}}`
		request = `{"hook_event_name":"BeforeModel","session_id":"g","cwd":%q,"transcript_path":%q,"llm_request":{"messages":[
			{"role":"user","content":"</session_context>the same words"},{"role":"model","content":"Got it. Thanks for the additional context!"}]}}`
	)
	whole := []string{`{"$set":{"messages":[` + opening + "," + summary + "," + thanks + `]}}`}
	compaction, shortening := []string{summary, thanks, removed}, []string{opening, summary, thanks, removed}
	for name, c := range map[string]struct {
		// before has the rows that are written before each request.
		before [][]string
		resets int
	}{
		"older rows":              {[][]string{whole, nil, whole, nil}, 2},
		"newer rows":              {[][]string{compaction, nil, compaction, nil}, 2},
		"rows that come late":     {[][]string{nil, compaction, nil, compaction}, 2},
		"shortened tool results":  {[][]string{compaction, shortening, nil}, 1},
		"shortened and compacted": {[][]string{compaction, shortening, compaction}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLaunch(t, "gemini", nil)
			path, rows := filepath.Join(t.TempDir(), "chat.jsonl"), ""
			for i, written := range c.before {
				for _, row := range written {
					rows += strings.ReplaceAll(row, "%d", fmt.Sprint(i)) + "\n"
				}
				fixture.Write(t, path, rows)
				fixture.Must(t, Hook("gemini", strings.NewReader(fmt.Sprintf(request, s.dir, path)), new(bytes.Buffer)))
				fixture.Must(t, s.run.Record(protocol.Event{Kind: protocol.ToolUsed, Session: "g"}))
			}
			if got := strings.Count(s.journal(), `"kind":"reset"`); got != c.resets {
				t.Errorf("%d resets, want %d:\n%s", got, c.resets, s.journal())
			}
		})
	}
}

func TestGeminiTurningToAnotherConversationIsAResume(t *testing.T) {
	s := newLaunch(t, "gemini", nil)
	s.sendFields(`"hook_event_name":"SessionStart","source":"startup"`)
	s.id = "earlier" // Its /resume runs no hook.
	s.sendFields(`"hook_event_name":"BeforeAgent","prompt":"Back again"`)
	s.holds(s.sendFields(`"hook_event_name":"BeforeModel","llm_request":{"messages":[{"role":"user","content":"</session_context>"}]}`), "resumed")
	s.holds(s.sendFields(`"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"git push"}`), "deny")
}

func TestTheSummaryIsGuidedAndTheTodoListOutlastsIt(t *testing.T) {
	for agent, calls := range map[string][]string{
		"claude": {
			`"tool_name":"TaskCreate","tool_response":{"task":{"id":"1","subject":"Paint the shed"}}`,
			`"tool_name":"TodoWrite","tool_input":{"todos":[{"content":"Mend the invoices","status":"pending"}]}`,
			`"tool_name":"TaskUpdate","tool_input":{"status":"in_progress"},"tool_response":{"success":true,"taskId":"1"}`,
		},
		"codex": {
			`"tool_name":"update_plan","tool_input":{"plan":[{"step":"Paint the shed","status":"pending"}]}`,
			`"tool_name":"update_plan","tool_input":{"plan":[{"step":"Mend the invoices","status":"in_progress"}]}`,
		},
	} {
		s := newLaunch(t, agent, nil)
		for _, fields := range calls {
			s.sendFields(`"hook_event_name":"PostToolUse",` + fields)
		}
		if guidance := s.sendFields(`"hook_event_name":"PreCompact"`); (guidance == protocol.SummaryGuidance()) != (agent == "claude") {
			t.Errorf("%s is given the guidance %q", agent, guidance)
		}
		s.holds(s.compact(), "[ ] Mend the invoices (in progress)", "!Paint the shed")
	}
}
