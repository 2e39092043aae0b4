package recovery

import (
	"fmt"
	"path/filepath"
	"testing"

	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestLostToolResultsAreReportedUntilAReset(t *testing.T) {
	const (
		told    = "Older tool results"
		result  = `{"id":"a","type":"user","content":[{"functionResponse":{"response":{"output":"<tool_output_masked> is in this file"}}}]}` + "\n"
		masked  = `{"$patch":{"updates":[{"id":"a","content":[{"functionResponse":{"response":{"output":"<tool_output_masked>"}}}]}]}}` + "\n"
		request = `"BeforeModel","llm_request":{"messages":[{"role":"user","content":"</session_context>"}]}`
	)
	s, transcript, rows := newLaunch(t, "gemini", nil), filepath.Join(t.TempDir(), "chat.jsonl"), ""
	t.Setenv("GEMINI_CLI_HOME", "")
	send := func(fields string) string {
		return s.sendFields(fmt.Sprintf(`"transcript_path":%q,"hook_event_name":%s`, transcript, fields))
	}
	step := func(added string) string {
		rows += added
		fixture.Write(t, transcript, rows)
		return send(request)
	}
	send(`"SessionStart","source":"startup"`)
	send(`"BeforeAgent","prompt":"Fix the totals."`)
	s.want(step(result), "!"+told)
	s.want(step(masked+masked), told, "recall WORD")
	s.want(step(""), told)
	s.want(send(`"AfterTool","tool_name":"glob"`), "!"+told)
	s.record(protocol.Event{Kind: protocol.Reset, Reason: protocol.Compaction, Session: s.id})
	s.want(step("")+step(""), "!"+told)
}
