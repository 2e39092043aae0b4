package fakemodel

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

// The real agents check the wire formats in the end-to-end tests. These check the scripting.

const mainRequest = `{"tools": [{}], "messages": [{"content": "hello"}, {"content": [{"content": [{"text": "output"}]}]}]}`

func start(t *testing.T) *Model {
	t.Helper()
	m, err := Start()
	fixture.Must(t, err)
	t.Cleanup(func() { _ = m.Close() })
	return m
}

type answer struct {
	status int
	header http.Header
	body   string
}

func post(ctx context.Context, m *Model, path, body string) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL+path, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(data)}, err
}

func TestCodexCallsGoThroughTheJavaScriptTool(t *testing.T) {
	offered := toolNames([]offeredTool{{Name: "functions", Tools: []offeredTool{{Name: javaScriptTool}, {Name: "wait"}}}})
	for want, reply := range map[string]Reply{
		`await tools.exec_command({"cmd":"ls"`:              Shell("ls"),
		`await tools.exec_command({"cmd":"serve"`:           Background("serve"),
		`await tools.mcp__tracker__create_issue({"a":"b"})`: Tool("create_issue", map[string]string{"a": "b"}).InNamespace("mcp__tracker"),
	} {
		call := asCodexCall(reply, offered)
		if script, _ := call.input.(string); call.tool != javaScriptTool || !strings.Contains(script, want) {
			t.Errorf("got a call of %s with %v, want a script with %s", call.tool, call.input, want)
		}
	}
	if call := asCodexCall(Tool("wait", nil), offered); call.tool != "wait" {
		t.Errorf("a tool that is offered directly is called through %s", call.tool)
	}
}

func TestEachKindHasItsScript(t *testing.T) {
	m := start(t)
	m.SetScripts(Scripts{Main: Sequence(Shell("ls"), Background("serve")), Evaluator: Always(Verdict(false, "not yet"))})
	for i, c := range []struct {
		path, body string
		kind       Kind
		want       string
	}{
		{"/v1/messages", mainRequest, Main, `"input":{"command":"ls"}`},
		{"/v1/messages", `{"messages": [{"content": "create a detailed summary of it"}]}`, Compact, Summary},
		{"/v1/messages", `{"system": [{"text": "You are evaluating a stop-condition hook"}]}`, Evaluator, "not yet"},
		{"/v1/messages", `{"messages": [{"content": "a title, please"}]}`, Side, "Finished."},
		{"/v1/responses", `{"input": [{"content": "CONTEXT CHECKPOINT COMPACTION"}]}`, Compact, Summary},
		{"/v1/responses", `{"tools": [{}]}`, Main, "yield_time_ms"},
		{"/v1/responses", `{"tools": [{}]}`, Main, "Finished."},
	} {
		got, err := post(t.Context(), m, c.path, c.body)
		fixture.Must(t, err)
		if kind := m.Requests()[i].Kind; kind != c.kind || !strings.Contains(got.body, c.want) {
			t.Errorf("%s is a %s request answered with %s, want %s and %s", c.body, kind, got.body, c.kind, c.want)
		}
	}
	if got := m.Requests()[0].Text(); got != "hello\noutput" {
		t.Errorf("text = %q", got)
	}
}

func TestFailSendsItsStatusHeaderAndBody(t *testing.T) {
	m := start(t)
	m.Play(Fail(http.StatusTooManyRequests, APIError{Type: "rate_limit_error"}, http.Header{"Retry-After": {"60"}}))
	got, err := post(t.Context(), m, "/v1/messages", mainRequest)
	fixture.Must(t, err)
	if got.status != http.StatusTooManyRequests || got.header.Get("Retry-After") != "60" || !strings.Contains(got.body, "rate_limit_error") {
		t.Errorf("got %+v, want the scripted failure", got)
	}
}

func TestMalformedRequestIsRefused(t *testing.T) {
	m := start(t)
	got, err := post(t.Context(), m, "/v1/responses", `{"input": 3}`)
	if err != nil || got.status != http.StatusBadRequest || len(m.Requests()) > 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestHangLastsUntilTheAgentGivesUp(t *testing.T) {
	m := start(t)
	m.Play(Hang())
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		_ = m.Wait(ctx, func(rs Requests) bool { return len(rs) == 1 })
		giveUp()
	}()
	if got, err := post(ctx, m, "/v1/messages", mainRequest); !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAfterCompactionKeepsConversationsApart(t *testing.T) {
	requests := Requests{
		{Kind: Main},
		{Kind: Compact},
		{Kind: Main, Subagent: "a"},
		{Kind: Compact, Subagent: "a"},
		{Kind: Side},
		{Kind: Main, Messages: []string{"parent"}},
		{Kind: Main},
		{Kind: Main, Subagent: "a", Messages: []string{"child"}},
	}
	var got []string
	for _, r := range requests.AfterCompaction() {
		got = append(got, r.Text())
	}
	if want := []string{"parent", "child"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
