package gemini

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func decode(t *testing.T, name, fields string) agent.Hook {
	t.Helper()
	t.Setenv(homeVariable, "")
	hook, err := Adapter{}.Decode(fmt.Appendf(nil, `{"session_id":"s","cwd":"/repo","novel":[1],"hook_event_name":%q,%s}`, name, fields))
	fixture.Must(t, err)
	return hook
}

func TestOnlyASummaryShowsACompaction(t *testing.T) {
	for _, name := range []string{"PreCompress", "SomethingNew"} {
		if hook := decode(t, name, `"trigger":"auto","prompt":7`); hook.Point != agent.Other || hook.Events != nil {
			t.Errorf("%s: got %+v, want it ignored", name, hook)
		}
	}
	hook := decode(t, beforeModel, `"llm_request":{"messages":[{"role":"user","content":"`+sessionContextEnd+`gist"},`+
		`{"role":"model","content":"`+summaryReply+`"}]}`)
	written := Adapter{}.ParseTranscriptLine([]byte(`{"$set":{"messages":[{"type":"user"},{"id":"m","type":"user","content":[{"text":"gist"}]},` +
		`{"type":"gemini","content":[{"text":"` + summaryReply + `"}]}]}}`))
	if len(hook.Events) != 1 || len(written) != 1 {
		t.Fatalf("got %+v from the hook and %+v from the transcript, want one event each", hook.Events, written)
	}
	if hook.Events[0].Digest != written[0].Digest || written[0].ID != "m" {
		t.Errorf("got %+v, want id m and digest %s", written[0], hook.Events[0].Digest)
	}
}

func TestContextUsageStopsAtAChangedConversation(t *testing.T) {
	const answer = `{"id":"a","type":"gemini","content":"Done.","tokens":{"total":700},"model":"m"}` + "\n"
	for next, want := range map[string]int64{
		`{"$set":{"messages":[{"type":"user"}]}}`:          0,
		`{"$patch":{"removeIds":["a"]}}`:                   0,
		`{"$rewindTo":"a"}`:                                0,
		`{"$patch":{"updates":[{"id":"a","content":[]}]}}`: 700,
		`{"$set":{"lastUpdated":"2026-01-01T00:00:00Z"}}`:  700,
	} {
		path := filepath.Join(t.TempDir(), "chat.jsonl")
		fixture.Write(t, path, answer+next+"\n")
		if got := (Adapter{}).ContextUsage(path).Tokens; got != want {
			t.Errorf("after %s: got %d tokens, want %d", next, got, want)
		}
	}
}

func TestACopiedMessageDoesNotFinishATurn(t *testing.T) {
	for last, want := range map[string]bool{
		`{"type":"gemini","content":"Done.","model":"m"}`:              false,
		`{"type":"gemini","content":[{"functionCall":{"name":"ls"}}]}`: true,
	} {
		path := filepath.Join(t.TempDir(), "chat.jsonl")
		fixture.Write(t, path, `{"type":"user","content":[{"text":"Go."}]}`+"\n"+last+"\n")
		if _, endedEarly := earlyEnd(path); endedEarly != want {
			t.Errorf("after %s got early end %v, want %v", last, endedEarly, want)
		}
	}
}

func TestEncodeOnlyAddsTextToARequest(t *testing.T) {
	hook := decode(t, beforeModel, `"llm_request":{"model":"m","messages":[{"role":"user","content":"`+sessionContextEnd+`é😀"},`+
		`{"role":"model","content":"b"},{"role":"user","content":"c"}]}`)
	encoded := Adapter{}.Encode(hook, agent.Answer{Context: "<brief>", MessageIndex: 1})
	want := []message{{"user", sessionContextEnd + "é😀\n\n<brief>"}, {"model", "b"}, {"user", "c"}}
	got := agent.Lenient[wireAnswer](encoded).Specific.Request
	if got.Model != "m" || !slices.Equal(got.Messages, want) || strings.Contains(string(encoded), "é") {
		t.Errorf("got %s", encoded)
	}
}

func TestToolNameAndDirectory(t *testing.T) {
	hook := decode(t, "BeforeTool", `"tool_name":"mcp_gh_merge_pr","mcp_context":{"server_name":"gh","tool_name":"merge_pr"}`)
	if got := hook.Tool.Name; got != "mcp__gh__merge_pr" {
		t.Errorf("got tool %s, want mcp__gh__merge_pr", got)
	}
	hook = decode(t, "BeforeTool", `"tool_name":"run_shell_command","tool_input":{"command":"git push","dir_path":"sub"}`)
	if got := hook.Dir; got != "/repo/sub" {
		t.Errorf("got directory %s, want /repo/sub", got)
	}
}

func TestCommandResults(t *testing.T) {
	for result, want := range map[string]string{
		"Output: (empty)\nProcess Group PGID: 7":                              "0||",
		"Output: no\nExit Code: 2\nBackground PIDs: 8\nProcess Group PGID: 7": "2||no",
		"Output: Exit Code: 2\nfine":                                          "0||Exit Code: 2\nfine",
		"Output: x\nSignal: 9":                                                "null|interrupted|x",
		"A summary.":                                                          "null||A summary.",
	} {
		e := commandEnded(agent.Tool{}, "<untrusted_context>\n"+result+"\n</untrusted_context>")
		exit, _ := json.Marshal(e.Exit)
		if got := fmt.Sprintf("%s|%s|%s", exit, e.Reason, e.Text); got != want {
			t.Errorf("%q: got %q, want %q", result, got, want)
		}
	}
}

func TestFailures(t *testing.T) {
	for words, want := range map[string]protocol.Reason{
		`{"error":{"code":429,"message":"Please retry in 1m30.5s."}}`:        protocol.Limit,
		"The input token count exceeds the maximum number of tokens allowed": protocol.TooLong,
		"API key not valid":         protocol.Credentials,
		"TypeError: fetch failed":   protocol.Server,
		"Line 500 has a wrong type": "",
	} {
		at := time.Unix(0, 0)
		if e := failure(words, at); e.Reason != want || want == protocol.Limit && e.Until.Sub(at) != 90500*time.Millisecond {
			t.Errorf("%s: got %+v, want %q", words, e, want)
		}
	}
}

func TestADeadHookStopsOnlyActions(t *testing.T) {
	for _, dead := range [][]string{{"false"}, {"/no/such/program"}, {"sh", "-c", "kill -9 $$"}} {
		for command, denied := range map[string]bool{"git push": true, "ls": false} {
			hook := exec.Command("bash", "-c", agent.NewHooksFile(handlers(shell.Join(dead))).Hooks["BeforeTool"][0].Hooks[0].Command)
			hook.Stdin = strings.NewReader(`{"cwd":"/deploy","tool_name":"run_shell_command","tool_input":{"command":"` + command + `"}}`)
			out, err := hook.Output()
			fixture.Must(t, err)
			if agent.Lenient[wireAnswer](out).Decision == "deny" != denied {
				t.Errorf("%s before %s: got %q, want denied = %v", dead, command, out, denied)
			}
		}
	}
}

func TestArguments(t *testing.T) {
	for line, want := range map[string]agent.Invocation{
		"-yp fix":            {Headless: true, Prompt: "fix"},
		"-m pro fix it":      {Prompt: "fix it"},
		"-e none":            {HooksOff: "-e none"},
		"-r abc-1 --acp":     {Session: "abc-1", NoRestart: "--acp"},
		"-r 2 -s":            {HooksOff: "--sandbox"},
		"extensions install": {Passthrough: true},
	} {
		if got := (Adapter{}).Inspect(strings.Fields(line)); got != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
	got := Adapter{}.Continue(strings.Fields("-m pro --session-id a -yp fix"), agent.Continuation{Session: "a", Prompt: "on"})
	if strings.Join(got, " ") != "-m pro -y --resume a --prompt=on" {
		t.Errorf("Continue: got %q", got)
	}
}
