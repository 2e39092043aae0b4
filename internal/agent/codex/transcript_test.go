package codex

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestParseTranscriptLine(t *testing.T) {
	promptTime := time.Date(2026, 12, 25, 11, 49, 39, 592e6, time.UTC)
	for name, want := range map[string]events{
		"prompt":           {event.At(promptTime, event.Transcribed("01a2ad09-0685-7293-91e5-a6fed9dc2148", "use $tidy please", false))},
		"prompt-for-model": nil,
		"answer-async":     nil,
		"skill":            {event.SkillLoaded("tidy", "/repo/.agents/skills/tidy/SKILL.md")},
		"failed":           {{Kind: protocol.CommandEnded, ID: "call_1", Text: "/repo/sub\nerr\n", Exit: new(3)}},
		"output":           nil,
		"yielded":          {event.CommandEndedAs(protocol.Background, "call_4", "99449")},
		"ended-later":      {{Kind: protocol.CommandEnded, ID: "call_4", Exit: new(5)}},
		"killed":           {event.CommandEndedAs(protocol.Interrupted, "call_11", "")},
		"aborted":          {event.CommandEndedAs(protocol.Interrupted, "call_4", "")},
		"shell-patch":      {{Kind: protocol.CommandEnded, ID: "call_8", Exit: new(0)}},
		"own-command":      nil,
		"moved": {
			event.FileEdited("/repo/a.txt"), event.FileEdited("/repo/c.txt"), event.FileEdited("/repo/n.txt"),
		},
		"goal":         {event.GoalSet("GOALCOND")},
		"goal-met":     {event.GoalEnded(protocol.Met)},
		"goal-cleared": {event.GoalEnded(protocol.Cleared)},
		"goal-paused":  nil,
		"own-goal":     nil,
		"task":         {event.SubagentStarted("", "SUBTASK count")},
		"report":       nil,
	} {
		line := readCaptured(t, "lines", name)
		wantEqual(t, name, Adapter{}.ParseTranscriptLine(line), want)
		wantEqual(t, name+", torn", Adapter{}.ParseTranscriptLine(line[:len(line)-3]), nil)
	}
}

func TestCommandsThatNeverRan(t *testing.T) {
	for _, name := range []string{"blocked", "not-started", "not-allowed"} {
		got := Adapter{}.ParseTranscriptLine(readCaptured(t, "lines", name))
		if len(got) != 1 || got[0].Reason != protocol.Refused || got[0].Exit != nil {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAnEncryptedTaskIsOmitted(t *testing.T) {
	line := bytes.Replace(readCaptured(t, "lines", "task"), []byte("SUBTASK count"), []byte("gAAAAABo-c2VhbGVk"), 1)
	wantEqual(t, "events", Adapter{}.ParseTranscriptLine(line), events{event.SubagentStarted("", "")})
}

func TestCommandOutputIsNotReadAsAnOutcome(t *testing.T) {
	for _, printed := range []string{"aborted by user", "Exit code: 0\n", "Process running with session ID 1\n"} {
		output := "Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code 1\nOutput:\n" + printed
		wantEqual(t, printed, callReturned("call_1", output), nil)
	}
}

func TestFailedTurns(t *testing.T) {
	for name, want := range map[string]protocol.Reason{
		"limit": protocol.Limit, "limit-date": protocol.Limit, "429": protocol.Limit, "rate": protocol.Limit,
		"500": protocol.Server, "503": protocol.Server, "cut": protocol.Server, "overload": protocol.Server,
		"401": protocol.Credentials, "429-quota": protocol.Credentials, "nokey": protocol.Credentials,
		"refused": protocol.Server, "long": protocol.TooLong, "400": "",
	} {
		got := Adapter{}.ParseTranscriptLine(readCaptured(t, "lines", "error-"+name))
		if len(got) != 1 || got[0].Kind != protocol.Failed || got[0].Text == "" || got[0].Time.IsZero() {
			t.Fatalf("%s: %+v", name, got)
		}
		wantEqual(t, name, got[0].Reason, want)
		wantEqual(t, name+" states its end", !got[0].Until.IsZero(), want == protocol.Limit && name != "429")
	}
}

func TestTurnsThatEndEarly(t *testing.T) {
	for name, want := range map[string]protocol.Event{
		"goal-budget": event.Failed(protocol.Capped, budgetReached),
		"interrupted": event.Of(protocol.TurnInterrupted),
	} {
		line := readCaptured(t, "lines", name)
		want.Time = agent.Lenient[struct{ Timestamp time.Time }](line).Timestamp
		wantEqual(t, name, Adapter{}.ParseTranscriptLine(line), events{want})
	}
}

func TestAQuotedFailureIsNotAFailure(t *testing.T) {
	quoted := tomlString(string(readCaptured(t, "lines", "error-limit")))
	for name, field := range map[string]string{
		"turn-complete": "last_agent_message", "failed": "aggregated_output", "output": "output", "prompt": "text",
	} {
		key := `"` + field + `":"`
		line := bytes.Replace(readCaptured(t, "lines", name), []byte(key), []byte(key+quoted[1:len(quoted)-1]), 1)
		wantEqual(t, name+" quotes it", bytes.Contains(line, []byte("usage_limit_exceeded")), true)
		failed := slices.ContainsFunc(Adapter{}.ParseTranscriptLine(line), func(e protocol.Event) bool { return e.Kind == protocol.Failed })
		wantEqual(t, name, failed, false)
	}
}

func TestLimitEnd(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	fixture.Must(t, err)
	for _, c := range []struct{ message, now, want string }{
		{"or try again at 11:54 AM.", "2026-07-01T09:00:00-04:00", "2026-07-01T11:55:00-04:00"},
		{"Try again at 12:00 PM.", "2026-07-01T12:00:30-04:00", "2026-07-01T12:01:00-04:00"},
		{"Try again at 11:30 PM.", "2026-07-02T02:00:00Z", "2026-07-01T23:31:00-04:00"},
		{"Try again at 8:00 AM.", "2026-07-01T09:00:00-04:00", "2026-07-01T08:01:00-04:00"},
		{"Try again at 11:59 PM.", "2026-07-02T00:00:01-04:00", "2026-07-02T00:00:00-04:00"},
		{"Try again at Jan 1st, 2027 12:05 AM.", "2026-12-31T23:00:00-05:00", "2027-01-01T00:06:00-05:00"},
		{"Try again at 1:30 AM.", "2026-11-01T01:50:00-04:00", "2026-11-01T01:31:00-05:00"},
		{"Please try again in 1m11.5s. Visit", "2026-07-01T09:00:00Z", "2026-07-01T09:01:11.5Z"},
		{"Try again in 35 seconds.", "2026-07-01T09:00:00Z", "2026-07-01T09:00:35Z"},
		{"Try again later.", "2026-07-01T09:00:00Z", ""},
		{"Try again at 31:00 PM.", "2026-07-01T09:00:00Z", ""},
	} {
		wantEqual(t, c.message, limitEnd(c.message, record{Timestamp: c.now}.time().In(zone)), record{Timestamp: c.want}.time())
	}
}

func TestMeasured(t *testing.T) {
	line := bytes.ReplaceAll(readCaptured(t, "lines", "tokens"), []byte(`"cached_input_tokens":0`), []byte(`"cached_input_tokens":600`))
	wantEqual(t, "request", Adapter{}.ParseTranscriptLine(line), events{{
		Kind: protocol.Measured, Time: agent.Lenient[struct{ Timestamp time.Time }](line).Timestamp, ID: "2020",
		Tokens: protocol.Tokens{Context: 1010, Window: 244800, Spent: 410},
	}})
	for _, name := range []string{"rate-limits", "turn-complete"} {
		wantEqual(t, name, Adapter{}.ParseTranscriptLine(readCaptured(t, "lines", name)), nil)
	}
}

func TestContextUsage(t *testing.T) {
	count := func(tokens int) string {
		return fmt.Sprintf(`{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":991020},`+
			`"last_token_usage":{"total_tokens":%d},"model_context_window":258400}}}`, tokens)
	}
	path := filepath.Join(t.TempDir(), "rollout.jsonl")
	wantEqual(t, "no rollout", Adapter{}.ContextUsage(path), agent.Usage{})

	rollout := `{"type":"turn_context","payload":{"model":"gpt-5.5"}}` + "\n"
	for _, step := range []struct {
		line   string
		tokens int64
	}{
		{count(250_000), 250_000},
		{`{"type":"event_msg","payload":{"type":"token_count","info":null}}`, 250_000},
		{`{"type":"compacted","payload":{"message":"A summary."}}`, 0},
		{count(6874), 6874},
	} {
		rollout += step.line + "\n"
		fixture.Write(t, path, rollout)
		wantEqual(t, step.line, Adapter{}.ContextUsage(path), agent.Usage{Tokens: step.tokens, Window: 244_800, Model: "gpt-5.5"})
	}
}

// Opening a FIFO waits for a writer, which would block the hook and the agent until the timeout.
func TestAFIFOInPlaceOfTheRolloutHasNoLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rollout.jsonl")
	fixture.Must(t, syscall.Mkfifo(path, 0o600))
	for line := range linesAt(path, 0, io.SeekStart) {
		t.Errorf("read %q", line)
	}
}
