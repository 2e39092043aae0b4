package opencode

import (
	"reflect"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func decode(t *testing.T, fields string) agent.Hook {
	t.Helper()
	hook, err := Adapter{}.Decode([]byte(`{"session": "s", "dir": "/repo", ` + fields + `}`))
	fixture.Must(t, err)
	return hook
}

func TestEvents(t *testing.T) {
	type events = []protocol.Event
	for fields, want := range map[string]events{
		`"event": "newer", "text": {"newer": 1}, "usage": []`: nil,

		`"event": "prompt", "text": "\"say \\\"hi\\\"\" now\npiped", "args": ["run", "say \"hi\"", "now"]`: {event.Prompted("say \"hi\" now\npiped", false)},
		`"event": "prompt", "text": "\"as typed\""`:                                                        {event.Prompted(`"as typed"`, false)},
		`"event": "prompt", "text": "push", "byPlugin": true`:                                              {event.Prompted("push", true)},
		`"event": "prompt", "text": "\"[reanchor] on\"", "args": ["run", "[reanchor] on"]`:                 {event.Prompted("[reanchor] on", true)},
		`"event": "session.start", "source": "resume", "past": [{"text": "\"a b\"", "time": 5}, {"text": "\"[reanchor] on\""}, {}]`: {
			event.SessionStarted(""), event.Reset(protocol.Resume), {Kind: protocol.Transcribed, Text: "a b", Time: time.UnixMilli(5)},
		},

		`"event": "tool.before", "tool": "bash", "input": {"command": "ls", "workdir": "sub"}`: {event.CommandStarted("", "ls", "/repo/sub")},
		`"event": "tool.after", "tool": "bash", "metadata": {"exit": null}`:                    {event.CommandEndedAs(protocol.Interrupted, "", "")},
		`"event": "tool.failed", "tool": "bash", "text": "rejected"`:                           {{Kind: protocol.CommandEnded, Reason: protocol.Refused, Text: "rejected"}},
		`"event": "tool.after", "tool": "apply_patch", "metadata": {"files": [{"filePath": "/a"}, {"filePath": "/b", "movePath": "/c"}]}`: {
			event.FileEdited("/a"), event.FileEdited("/c"),
		},
		`"event": "tool.failed", "tool": "edit", "input": {"filePath": "a.go"}, "text": "` + feedbackPrefix + `not that file"`: {
			event.PermissionAnswered("a.go", "not that file", false),
		},
		`"event": "tool.after", "tool": "todowrite", "subagent": "a", "input": {"todos": []}`: nil,
		`"event": "tool.after", "tool": "question", "input": {"questions": [{"question": "Which?"}, {}]}, "metadata": {"answers": [["A", "B"]]}`: {
			event.Answered("Which?", "A, B"),
		},

		`"event": "request", "usage": {"tokens": {"input": 1}}`: nil,
		`"event": "request", "usage": {"id": "r", "window": 99, "tokens": {"input": 1, "output": 2, "cache": {"read": 10, "write": 4}}}`: {
			event.Measured("r", protocol.Tokens{Context: 17, Window: 99, Spent: 7}),
		},
		`"event": "retrying", "text": "Rate limit", "until": 7`: {
			{Kind: protocol.Failed, Name: protocol.ByItself, Reason: protocol.Limit, Text: "Rate limit", Until: time.UnixMilli(7)},
		},
	} {
		if got := decode(t, fields).Events; !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", fields, got, want)
		}
	}
}

func TestABadPayloadIsAnError(t *testing.T) {
	for _, payload := range []string{"", "{", "[]", `{"event": "stop"}`} {
		if _, err := (Adapter{}).Decode([]byte(payload)); err == nil {
			t.Errorf("%q: got no error", payload)
		}
	}
}

func TestMCPNameUsesTheLongestServerName(t *testing.T) {
	if got := decode(t, `"event": "tool.before", "tool": "git_hub_merge", "servers": ["git", "git_hub"]`).Tool.Name; got != "mcp__git_hub__merge" {
		t.Errorf("got %q", got)
	}
}

func TestFailures(t *testing.T) {
	now := time.Unix(1000, 0)
	for raw, want := range map[string]protocol.Event{
		`{"name": "ContextOverflowError"}`:                                                    {Reason: protocol.TooLong},
		`{"name": "ProviderAuthError"}`:                                                       {Reason: protocol.Credentials},
		`{"data": {"statusCode": 401}}`:                                                       {Reason: protocol.Credentials},
		`{"data": {"statusCode": 429, "responseBody": "insufficient_quota"}}`:                 {Reason: protocol.Credentials},
		`{"data": {"statusCode": 429}}`:                                                       {Reason: protocol.Limit},
		`{"data": {"statusCode": 429, "responseHeaders": {"retry-after": "9"}}}`:              {Reason: protocol.Limit, Until: time.Unix(1009, 0)},
		`{"data": {"statusCode": 429, "responseBody": "{\"error\": {\"resets_at\": 2000}}"}}`: {Reason: protocol.Limit, Until: time.Unix(2000, 0)},
		`{"data": {"statusCode": 529}}`:                                                       {Reason: protocol.Server},
		`{"data": {"isRetryable": true}}`:                                                     {Reason: protocol.Server},
		`{"name": "Newer", "data": {"statusCode": 400}}`:                                      {},
	} {
		if got := agent.Lenient[turnError]([]byte(raw)).failed(now); got.Reason != want.Reason || !got.Until.Equal(want.Until) {
			t.Errorf("%s: got %q until %v", raw, got.Reason, got.Until)
		}
	}
}
