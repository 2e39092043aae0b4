package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"reanchor/internal/agent"
)

// diffAdvice is needed because Gemini's shell sets diff.external to an empty name.
const diffAdvice = "\nIn your shell `git diff` fails unless it has `--no-ext-diff`.\n"

type answer struct {
	Notice   string   `json:"systemMessage,omitempty"`
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Specific specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event   string   `json:"hookEventName"`
	Context string   `json:"additionalContext,omitempty"`
	Request *request `json:"llm_request,omitempty"`
}

// Encode implements agent.Adapter.
func (Adapter) Encode(hook agent.Hook, given agent.Answer) []byte {
	a := answer{Notice: given.Notice}
	switch {
	case hook.Point == agent.BeforeTool:
		a.Reason = cmp.Or(given.Deny, given.Ask)
	case hook.Point == agent.Stop && given.SendBack != "":
		// It comes back as a prompt.
		a.Reason = agent.OwnPrefix + " " + advised(strings.TrimPrefix(given.SendBack, agent.OwnPrefix+" "))
	case given.Context == "" || !hook.CanInjectContext:
	case hook.Request != nil:
		a.Specific = specific{Event: hook.EventName, Request: withText(hook.Request.Raw, given.MessageIndex, advised(given.Context))}
	default:
		a.Specific = specific{Event: hook.EventName, Context: advised(given.Context)}
	}
	if a.Reason != "" {
		a.Decision = "deny"
	}
	if a == (answer{}) {
		return nil
	}
	encoded, _ := json.Marshal(a) // it holds strings, and JSON that was just read
	return append(inASCII(encoded), '\n')
}

func advised(text string) string {
	if strings.Contains(text, "git diff") {
		return text + diffAdvice
	}
	return text
}

// inASCII escapes the other characters: Gemini garbles one that two reads of the pipe divide.
func inASCII(encoded []byte) []byte {
	escaped := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if r < utf8.RuneSelf {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
