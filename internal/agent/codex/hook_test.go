package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func decodeCaptured(t *testing.T, name string) agent.Hook {
	t.Helper()
	hook, err := Adapter{}.Decode(readCaptured(t, "hooks", name))
	fixture.Must(t, err)
	return hook
}

func TestSessionStart(t *testing.T) {
	for name, want := range map[string]struct {
		parent string
		then   events
	}{
		"startup":    {},
		"resume":     {then: events{event.Reset(protocol.Resume)}},
		"compact":    {then: events{event.Reset(protocol.Compaction)}},
		"clear":      {then: events{event.Reset(protocol.Clear)}},
		"fork":       {parent: decodeCaptured(t, "startup").Session, then: events{event.Reset(protocol.Fork)}},
		"side":       {then: events{event.Reset(protocol.Fork)}},
		"rewind-all": {then: events{event.Reset(protocol.Resume), {Kind: protocol.Transcribed, Parent: "01a2ad10-f61e-7eb2-99ec-717538a2ec62"}}},
		"rewind":     {then: events{event.Reset(protocol.Resume), {Kind: protocol.Transcribed, Parent: "01a2ad09-3305-7971-8b77-1b6774a31274"}}},
	} {
		hook := decodeCaptured(t, name)
		started := events{{Kind: protocol.SessionStarted, Path: hook.Transcript, Parent: want.parent}}
		wantEqual(t, name, hook.Events, slices.Concat(started, want.then))
		wantEqual(t, name+" carries", hook.CanInjectContext, true)
		wantEqual(t, name+" subagent", hook.Subagent, "")
	}
}

func TestDecode(t *testing.T) {
	for name, want := range map[string]struct {
		moment  agent.HookPoint
		carries bool
		events  events
	}{
		"prompt": {agent.Prompt, true, events{{Kind: protocol.Prompted, Text: "use $tidy please"}}},
		"review": {agent.Prompt, true, events{{Kind: protocol.Prompted, Text: "look", Reason: protocol.Machine}}},
		"plan": {agent.Prompt, true, events{
			{Kind: protocol.Prompted, Text: planApproval}, {Kind: protocol.Planned, Text: "# Plan\nUse SQLite\n"},
		}},
		"command-start": {agent.BeforeTool, true, events{
			{Kind: protocol.CommandStarted, ID: "call_1", Text: "pwd; echo err >&2; exit 3", Dir: "/repo/sub"},
		}},
		"command-end": {agent.AfterTool, true, events{{Kind: protocol.CommandEnded, ID: "call_1", Text: "/repo/sub\nerr\n"}}},
		"patch": {agent.AfterTool, true, events{
			{Kind: protocol.FileEdited, Path: "/repo/n.txt"},
			{Kind: protocol.FileEdited, Path: "/repo/a.txt"},
			{Kind: protocol.FileEdited, Path: "/repo/c.txt"},
		}},
		"ask":                {agent.BeforeTool, true, events{{Kind: protocol.Asked, Text: "Which database?"}}},
		"answer":             {agent.AfterTool, true, events{{Kind: protocol.Answered, Name: "Which database?", Text: "SQLite"}}},
		"ask-async":          {agent.BeforeTool, true, events{{Kind: protocol.Asked, Text: "Which database?"}}},
		"answer-async":       {agent.Prompt, true, events{{Kind: protocol.Answered, Name: "Which database?", Text: "SQLite"}}},
		"own-goal":           {agent.AfterTool, true, nil},
		"goal-met":           {agent.AfterTool, true, events{{Kind: protocol.GoalEnded, Reason: protocol.Met}}},
		"goal-blocked":       {agent.AfterTool, true, events{{Kind: protocol.GoalEnded, Reason: protocol.Impossible}}},
		"pre-compact":        {agent.BeforeCompaction, false, events{{Kind: protocol.Compacting}}},
		"stop":               {agent.Stop, false, events{{Kind: protocol.TurnEnded, Text: "done"}}},
		"end":                {agent.SessionEnd, false, events{{Kind: protocol.SessionEnded}}},
		"subagent-start":     {agent.SubagentStart, true, events{{Kind: protocol.SubagentStarted, Name: "default"}}},
		"subagent-task":      {agent.Prompt, true, events{{Kind: protocol.SubagentStarted, Name: "default", Text: "SUBTASK count"}}},
		"subagent-compacted": {agent.AfterCompaction, false, events{event.Reset(protocol.Compaction)}},
		"subagent-stop":      {agent.SubagentStop, false, events{{Kind: protocol.SubagentEnded}}},
	} {
		hook := decodeCaptured(t, name)
		wantEqual(t, name+" moment", hook.Point, want.moment)
		wantEqual(t, name+" carries", hook.CanInjectContext, want.carries)
		wantEqual(t, name, hook.Events, want.events)
	}
}

func TestPromptOfInitIsMachines(t *testing.T) {
	wantEqual(t, "reason", decodeCaptured(t, "init").Events[0].Reason, protocol.Machine)
}

func TestSubagentHasItsOwnContext(t *testing.T) {
	for _, name := range []string{"subagent-start", "subagent-task", "subagent-compacted", "subagent-stop", "review"} {
		hook := decodeCaptured(t, name)
		if hook.Subagent == "" || hook.Subagent == hook.Session || !strings.Contains(hook.Transcript, hook.Subagent) {
			t.Errorf("%s: session %q, subagent %q, transcript %q", name, hook.Session, hook.Subagent, hook.Transcript)
		}
	}
}

func TestDecodeOddPayloads(t *testing.T) {
	for payload, valid := range map[string]bool{
		``: false, `{`: false, `null`: false, `[]`: false, `{}`: false,
		`{"hook_event_name":"Novel","novel":1}`:                                             true,
		`{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":{"novel":[]}}`: true,
	} {
		_, err := Adapter{}.Decode([]byte(payload))
		wantEqual(t, payload, err == nil, valid)
	}
}

func TestEncode(t *testing.T) {
	encode := func(name string, answer agent.Answer) string {
		return strings.TrimSpace(string(Adapter{}.Encode(decodeCaptured(t, name), answer)))
	}
	both := agent.Answer{Context: "brief", Notice: "note"}
	wantEqual(t, "carried", encode("compact", both),
		`{"systemMessage":"note","hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"brief"}}`)
	wantEqual(t, "not carried", encode("stop", both), `{"systemMessage":"note"}`)
	wantEqual(t, "nothing to say", encode("compact", agent.Answer{}), "")
}

func BenchmarkDecode(b *testing.B) {
	payload := readCaptured(b, "hooks", "command-end")
	for b.Loop() {
		_, _ = Adapter{}.Decode(payload)
	}
}

func TestOurOwnPromptIsMachines(t *testing.T) {
	hook, err := Adapter{}.Decode([]byte(`{"hook_event_name":"UserPromptSubmit","prompt":"` + agent.OwnPrefix + ` approve push"}`))
	fixture.Must(t, err)
	wantEqual(t, "reason", hook.Events[0].Reason, protocol.Machine)
}

func TestAskIsDeniedSinceCodexWouldRunTheCall(t *testing.T) {
	hook := decodeCaptured(t, "command-start")
	wantEqual(t, "tool", hook.Tool, agent.Tool{Name: "Bash", ID: "call_1", Command: "pwd; echo err >&2; exit 3"})
	wantEqual(t, "answer", strings.TrimSpace(string(Adapter{}.Encode(hook, agent.Answer{Ask: "why"}))),
		`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"why"}}`)
}

func TestDialogs(t *testing.T) {
	for name, want := range map[string]events{
		"permit-command":  {{Kind: protocol.DialogOpened, Name: "Bash", Text: "touch granted"}},
		"permit-patch":    {{Kind: protocol.DialogOpened, Name: "apply_patch", Text: "/repo/granted2"}},
		"ask-planning":    {{Kind: protocol.DialogOpened, ID: "call_7", Name: "request_user_input", Text: "Which database?"}},
		"stop-planned":    {{Kind: protocol.DialogOpened, Name: "plan", Text: "Implement this plan?"}},
		"permit-reviewed": nil,
		"ask-headless":    {},
		"ask-async":       {},
		"stop":            {},
	} {
		dialogs := slices.DeleteFunc(decodeCaptured(t, name).Events, func(e protocol.Event) bool { return e.Kind != protocol.DialogOpened })
		wantEqual(t, name, dialogs, want)
	}
}

func TestPermissionRequestIsNeverAnswered(t *testing.T) {
	answer := agent.Answer{Context: "brief", Deny: "no", Ask: "why", SendBack: "again"}
	wantEqual(t, "answer", string(Adapter{}.Encode(decodeCaptured(t, "permit-command"), answer)), "")
}

func TestSettingsOfALongTurn(t *testing.T) {
	start, err := os.ReadFile(decodeCaptured(t, "permit-reviewed").Transcript)
	fixture.Must(t, err)
	path := filepath.Join(t.TempDir(), "rollout.jsonl")
	fixture.Must(t, os.WriteFile(path, append(start, strings.Repeat("{}\n", maxLookup)...), 0o600))
	wantEqual(t, "reviewer", currentTurn(path).Reviewer, "auto_review")
}

type events = []protocol.Event

// readCaptured reads what Codex 0.169.0 wrote, with neutral paths. The rollouts under testdata/sessions
// are cut down to the lines that matter.
func readCaptured(t testing.TB, kind, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", kind, name+".json"))
	fixture.Must(t, err)
	return data
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
