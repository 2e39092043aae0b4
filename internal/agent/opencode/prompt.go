package opencode

import (
	"strings"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

func (p payload) prompted() protocol.Event {
	e := protocol.Event{Kind: protocol.Prompted, Text: p.Text}
	if line := syntax().Parse(p.Args); isHeadless(line) {
		e.Text = strings.Replace(e.Text, quoted(line.Operands...), strings.Join(line.Operands, " "), 1)
	}
	if p.ByPlugin || isMachines(e.Text) {
		e.Reason = protocol.Machine
	}
	return e
}

func isMachines(prompt string) bool {
	return prompt == "" || strings.HasPrefix(prompt, agent.OwnPrefix)
}

// quoted is the prompt that `run` makes of its operands.
func quoted(operands ...string) string {
	words := make([]string, len(operands))
	for i, word := range operands {
		words[i] = word
		if strings.Contains(word, " ") {
			words[i] = `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
		}
	}
	return strings.Join(words, " ")
}

// unquotedPast undoes that for a prompt whose command line is gone, if it was a single operand.
func unquotedPast(prompt string) string {
	plain := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(prompt, `"`), `"`), `\"`, `"`)
	if quoted(plain) == prompt {
		return plain
	}
	return prompt
}
