package registry

import (
	"fmt"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/text/english"
	"reanchor/protocol"
)

func TestAllQuestionsOfACallAreOneEventWithTheirOptions(t *testing.T) {
	const input = `{"questions":[{"question":"Which store?","options":[{"label":"file","description":"no\nserver"},{"label":"pg"},7]},{"question":"Which port?"}]}`
	const want = "Which store?\n- file: no server\n- pg\n\nWhich port?"
	payloads := map[string]string{
		"claude":   `{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"AskUserQuestion","tool_input":%s}`,
		"codex":    `{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"request_user_input","tool_input":%s}`,
		"gemini":   `{"session_id":"s","hook_event_name":"BeforeTool","tool_name":"ask_user","tool_input":%s}`,
		"opencode": `{"session":"s","event":"tool.before","tool":"question","input":%s}`,
	}
	for _, adapter := range All() {
		hook, err := adapter.Decode(fmt.Appendf(nil, payloads[adapter.Name()], input))
		if err != nil || len(hook.Events) != 1 || hook.Events[0].Kind != protocol.Asked || hook.Events[0].Text != want {
			t.Errorf("%s: got %+v, %v", adapter.Name(), hook.Events, err)
		}
	}
}

func TestLongDescriptionsDoNotPushOutTheLastQuestion(t *testing.T) {
	option := agent.Option{Label: "label", Description: strings.Repeat("word ", 100)}
	question := agent.Question{Text: "Which one?", Options: []agent.Option{option, option, option, option}}
	got := agent.Asked([]agent.Question{question, question, question, question})[0].Text
	if len(got) > english.MaxQuestion || strings.Count(got, "Which one?") != 4 || strings.Count(got, "- label: word") != 16 {
		t.Errorf("got %d bytes: %s", len(got), got)
	}
}
