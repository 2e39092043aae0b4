package codex

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestFailedTurns(t *testing.T) {
	for name, want := range map[string]protocol.Reason{
		"limit": protocol.Limit, "limit-date": protocol.Limit, "429": protocol.Limit, "rate": protocol.Limit,
		"500": protocol.Server, "503": protocol.Server, "cut": protocol.Server, "overload": protocol.Server,
		"401": protocol.Credentials, "429-quota": protocol.Credentials, "nokey": protocol.Credentials,
		"refused": protocol.Server, "long": protocol.TooLong, "400": "",
	} {
		got := Adapter{}.ParseTranscriptLine(captured(t, "lines", "error-"+name))
		if len(got) != 1 || got[0].Kind != protocol.Failed || got[0].Text == "" || got[0].Time.IsZero() {
			t.Fatalf("%s: %+v", name, got)
		}
		same(t, name, got[0].Reason, want)
		same(t, name+" states its end", !got[0].Until.IsZero(), want == protocol.Limit && name != "429")
	}
}

func TestTurnsCutShort(t *testing.T) {
	for name, want := range map[string]protocol.Event{
		"goal-budget": {Kind: protocol.Failed, Reason: protocol.Capped, Text: budgetReached},
		"interrupted": {Kind: protocol.TurnInterrupted},
	} {
		line := captured(t, "lines", name)
		want.Time = agent.Lenient[struct{ Timestamp time.Time }](line).Timestamp
		same(t, name, Adapter{}.ParseTranscriptLine(line), one(want))
	}
}

func TestQuotedFailureIsNone(t *testing.T) {
	quoted := tomlString(string(captured(t, "lines", "error-limit")))
	for name, field := range map[string]string{
		"turn-complete": "last_agent_message", "failed": "aggregated_output", "output": "output", "prompt": "text",
	} {
		key := `"` + field + `":"`
		line := bytes.Replace(captured(t, "lines", name), []byte(key), []byte(key+quoted[1:len(quoted)-1]), 1)
		same(t, name+" quotes it", bytes.Contains(line, []byte("usage_limit_exceeded")), true)
		failed := slices.ContainsFunc(Adapter{}.ParseTranscriptLine(line), func(e protocol.Event) bool { return e.Kind == protocol.Failed })
		same(t, name, failed, false)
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
		same(t, c.message, limitEnd(c.message, record{Timestamp: c.now}.at().In(zone)), record{Timestamp: c.want}.at())
	}
}

func TestMeasured(t *testing.T) {
	line := bytes.ReplaceAll(captured(t, "lines", "tokens"), []byte(`"cached_input_tokens":0`), []byte(`"cached_input_tokens":600`))
	same(t, "request", Adapter{}.ParseTranscriptLine(line), events{{
		Kind: protocol.Measured, Time: agent.Lenient[struct{ Timestamp time.Time }](line).Timestamp, ID: "2020",
		Tokens: protocol.Tokens{Context: 1010, Window: 258400, Spent: 410},
	}})
	for _, name := range []string{"rate-limits", "turn-complete"} {
		same(t, name, Adapter{}.ParseTranscriptLine(captured(t, "lines", name)), nil)
	}
}
