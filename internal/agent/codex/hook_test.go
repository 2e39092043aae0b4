package codex

import (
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
		"rewind-all": {then: events{event.Reset(protocol.Resume), event.Branched("01a2ad10-f61e-7eb2-99ec-717538a2ec62")}},
		"rewind":     {then: events{event.Reset(protocol.Resume), event.Branched("01a2ad09-3305-7971-8b77-1b6774a31274")}},
	} {
		hook := decodeCaptured(t, name)
		started := events{{Kind: protocol.SessionStarted, Path: hook.Transcript, Parent: want.parent}}
		wantEqual(t, name, hook.Events, slices.Concat(started, want.then))
		wantEqual(t, name+" canInject", hook.CanInjectContext, true)
		wantEqual(t, name+" subagent", hook.Subagent, "")
	}
}

func TestDecode(t *testing.T) {
	for name, want := range map[string]struct {
		point     agent.HookPoint
		canInject bool
		events    events
	}{
		"prompt": {agent.Prompt, true, events{event.Prompted("use $tidy please", false)}},
		"review": {agent.Prompt, true, events{event.Prompted("look", true)}},
		"plan": {agent.Prompt, true, events{
			event.Prompted(planApproval, false), event.Planned("# Plan\nUse SQLite\n", ""),
		}},
		"command-start": {agent.BeforeTool, true, events{
			event.CommandStarted("call_1", "pwd; echo err >&2; exit 3", "/repo/sub"),
		}},
		"command-end": {agent.AfterTool, true, events{event.CommandEnded("call_1", "/repo/sub\nerr\n")}},
		"patch": {agent.AfterTool, true, events{
			event.FileEdited("/repo/n.txt"), event.FileEdited("/repo/a.txt"), event.FileEdited("/repo/c.txt"),
		}},
		"ask":                {agent.BeforeTool, true, events{event.Asked("Which database?\n- SQLite: small\n- Postgres: big")}},
		"answer":             {agent.AfterTool, true, events{event.Answered("Which database?", "SQLite")}},
		"ask-async":          {agent.BeforeTool, true, events{event.Asked("Which database?\n- SQLite\n- Postgres")}},
		"answer-async":       {agent.Prompt, true, events{event.Answered("Which database?", "SQLite")}},
		"own-goal":           {agent.AfterTool, true, nil},
		"goal-met":           {agent.AfterTool, true, events{event.GoalEnded(protocol.Met)}},
		"goal-blocked":       {agent.AfterTool, true, events{event.GoalEnded(protocol.Impossible)}},
		"pre-compact":        {agent.BeforeCompaction, false, events{event.Of(protocol.Compacting)}},
		"stop":               {agent.Stop, false, events{event.TurnEnded("done", 0)}},
		"end":                {agent.SessionEnd, false, events{event.SessionEnded("")}},
		"subagent-start":     {agent.SubagentStart, true, events{event.SubagentStarted("default", "")}},
		"subagent-task":      {agent.Prompt, true, events{event.SubagentStarted("default", "SUBTASK count")}},
		"subagent-compacted": {agent.AfterCompaction, false, events{event.Reset(protocol.Compaction)}},
		"subagent-stop":      {agent.SubagentStop, false, events{event.Of(protocol.SubagentEnded)}},
	} {
		hook := decodeCaptured(t, name)
		wantEqual(t, name+" point", hook.Point, want.point)
		wantEqual(t, name+" canInject", hook.CanInjectContext, want.canInject)
		wantEqual(t, name, hook.Events, want.events)
	}
}

func TestThePromptOfInitIsAMachinePrompt(t *testing.T) {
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
	wantEqual(t, "with context", encode("compact", both),
		`{"systemMessage":"note","hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"brief"}}`)
	wantEqual(t, "without context", encode("stop", both), `{"systemMessage":"note"}`)
	wantEqual(t, "nothing to say", encode("compact", agent.Answer{}), "")
}

func BenchmarkDecode(b *testing.B) {
	payload := readCaptured(b, "hooks", "command-end")
	for b.Loop() {
		_, _ = Adapter{}.Decode(payload)
	}
}

func TestOurOwnPromptIsAMachinePrompt(t *testing.T) {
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
		"permit-command":  {event.DialogOpened("", "Bash", "touch granted")},
		"permit-patch":    {event.DialogOpened("", "apply_patch", "/repo/granted2")},
		"ask-planning":    {event.DialogOpened("call_7", "request_user_input", "Which database?")},
		"stop-planned":    {event.DialogOpened("", "plan", "Implement this plan?")},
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
	start := fixture.ReadFile(t, decodeCaptured(t, "permit-reviewed").Transcript)
	path := filepath.Join(t.TempDir(), "rollout.jsonl")
	fixture.Write(t, path, start+strings.Repeat("{}\n", maxLookup))
	wantEqual(t, "reviewer", currentTurn(path).Reviewer, "auto_review")
}

type events = []protocol.Event

// readCaptured reads what Codex 0.169.0 wrote, with neutral paths. The rollouts under testdata/sessions
// are cut down to the lines that matter.
func readCaptured(t testing.TB, kind, name string) []byte {
	t.Helper()
	return []byte(fixture.ReadFile(t, filepath.Join("testdata", kind, name+".json")))
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
