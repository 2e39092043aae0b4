package claude

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func capturedRows(t *testing.T, name string) [][]byte {
	t.Helper()
	return slices.Collect(bytes.Lines([]byte(fixture.ReadFile(t, filepath.Join("testdata", "transcripts", name+".jsonl")))))
}

func transcriptOf(t *testing.T, rows ...[]byte) string {
	t.Helper()
	return writeFile(t, filepath.Join(t.TempDir(), "session.jsonl"), string(slices.Concat(rows...)))
}

func TestLimitEndIsParsedFromTheMessage(t *testing.T) {
	now := time.Date(2026, 12, 31, 23, 30, 20, 0, time.UTC)
	for stated, want := range map[string]string{
		"11:55pm (UTC)":                    "2026-12-31 23:55",
		"11:30pm (UTC)":                    "2026-12-31 23:30",
		"12am (UTC)":                       "2027-01-01 00:00",
		"11:55am (UTC) · try later":        "2027-01-01 11:55",
		"9am (Asia/Tokyo)":                 "2027-01-01 00:00",
		"8pm (America/New_York)":           "2027-01-01 01:00",
		"Jan 2, 2:35pm (Asia/Kolkata)":     "2027-01-02 09:05",
		"Jan 2 at 3pm (UTC)":               "2027-01-02 15:00",
		"Mar 14, 2027, 9am (Europe/Paris)": "2027-03-14 08:00",
		"3pm (Nowhere/Land)":               "0001-01-01 00:00",
		"soon":                             "0001-01-01 00:00",
	} {
		until := failure("rate_limit", "You've hit your limit · resets "+stated, now).Until
		if got := until.Format("2006-01-02 15:04"); got != want {
			t.Errorf("%s: got %s, want %s", stated, got, want)
		}
	}
}

func TestLimitEndIsReadFromTheRow(t *testing.T) {
	rows := capturedRows(t, "failures")
	weekly := rows[slices.IndexFunc(rows, func(line []byte) bool { return bytes.Contains(line, []byte("weekly")) })]
	failed := Adapter{}.ParseTranscriptLine(weekly)[0]
	if failed.Time.Unix() != 1798209349 || failed.Until.Unix() != 1798468535 {
		t.Errorf("failed at %s until %s", failed.Time, failed.Until)
	}
}

func TestAQuotedFailureIsNotAFailure(t *testing.T) {
	for _, line := range capturedRows(t, "failures") {
		r := agent.Lenient[row](line)
		for _, words := range []string{string(line), r.Message.Content.text + r.Content.text} {
			for _, shape := range []string{
				`{"type":"assistant","message":{"content":[{"type":"text","text":%q}]}}`,
				`{"type":"user","message":{"content":[{"tool_use_id":"1","type":"tool_result","content":%q}]}}`,
				`{"type":"user","message":{"content":%q}}`,
			} {
				for _, e := range (Adapter{}).ParseTranscriptLine(fmt.Appendf(nil, shape, words)) {
					if e.Kind != protocol.Transcribed {
						t.Errorf("%s in %s: got %s, want only prompts", words, shape, e.Kind)
					}
				}
			}
		}
	}
}

func TestEachProcessHasItsOwnBudget(t *testing.T) {
	rows := capturedRows(t, "budget")
	budget, cost := rows[0], rows[1]
	littleMore := bytes.Replace(cost, []byte("0.4002"), []byte("0.405"), 1)
	for name, test := range map[string]struct {
		rows   [][]byte
		capped bool
	}{
		"spent":               {rows[:2], true},
		"spent again":         {rows, true},
		"resumed within it":   {[][]byte{budget, cost, budget, littleMore}, false},
		"resumed without one": {[][]byte{budget, cost, rows[len(rows)-1]}, false},
	} {
		events := sessionEnded(payload{Reason: "other", Transcript: transcriptOf(t, test.rows...)})
		if capped := events[0].Reason == protocol.Capped; capped != test.capped {
			t.Errorf("%s: got %s", name, describe("", events))
		}
	}
}

func TestADialogNamesTheCallThatWaits(t *testing.T) {
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	rows := capturedRows(t, "dialogs")
	p := payload{Notification: "permission_prompt", Message: "Claude needs your permission"}
	var got []string
	for i, line := range rows {
		if agent.Lenient[row](line).Type == "assistant" || i == len(rows)-1 {
			p.Transcript = transcriptOf(t, rows[:i+1]...)
			opened := dialogOpened(p)[0]
			got = append(got, opened.Name+": "+opened.Text)
		}
	}
	want := []string{"Bash: touch granted", "AskUserQuestion: Which db?", "ExitPlanMode: " + p.Message, "permission_prompt: " + p.Message}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if events := dialogOpened(payload{Notification: "idle_prompt"}); events != nil {
		t.Errorf("idle prompt: got %v, want no dialog", events)
	}
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
	if events := dialogOpened(p); events != nil {
		t.Errorf("headless: got %v, want no dialog", events)
	}
}

func TestContextUsage(t *testing.T) {
	const (
		opus      = "claude-opus-5-5"
		compacted = `{"type":"system","subtype":"compact_boundary","compactMetadata":{"preTokens":990013,"postTokens":3091}}` + "\n"
		delegated = `{"type":"user","toolUseResult":{"usage":{"input_tokens":5}}}` + "\n"
		failed    = `{"type":"assistant","message":{"model":"<synthetic>","usage":{"input_tokens":0}}}` + "\n"
	)
	reply := func(model string, cached int) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"model":%q,"usage":{"input_tokens":1,`+
			`"cache_creation_input_tokens":2,"cache_read_input_tokens":%d,"output_tokens":4}}}`+"\n", model, cached)
	}
	for name, c := range map[string]struct {
		transcript string
		want       agent.Usage
	}{
		"empty":          {},
		"last reply":     {reply(opus, 10) + reply(opus, 100) + delegated + failed + reply(opus, 9)[:90], usageOf(opus, 107)},
		"just compacted": {reply(opus, 990_000) + compacted, usageOf(opus, 3091)},
		"unknown model":  {compacted + reply("other", 100), agent.Usage{Tokens: 107, Window: 367_000, MaxWindow: 967_000, Model: "other"}},
		"out of reach":   {transcript: reply(opus, 100) + strings.Repeat("x", maxEnd)},
	} {
		if got := (Adapter{}).ContextUsage(writeFile(t, filepath.Join(t.TempDir(), "t.jsonl"), c.transcript)); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestParseCapturedTranscripts(t *testing.T) {
	checkCaptured(t, "transcripts", func(_ *testing.T, line []byte) string {
		return describe("", Adapter{}.ParseTranscriptLine(line))
	})
}
