package generic

import (
	"cmp"
	"encoding/json"
	"fmt"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

// Name is the word after `reanchor hook`.
const Name = "generic"

// ownDialect is the dialect of anyone's own agent.
type ownDialect struct{ hooksOnly }

// reply has every field in every answer, so that a script needs no defaults.
type reply struct {
	Version  int    `json:"v"`
	Context  string `json:"context"`
	Deny     string `json:"deny"`
	Continue string `json:"continue"`
	Notice   string `json:"notice"`
	Error    string `json:"error"`
}

// Name implements agent.Dialect.
func (ownDialect) Name() string { return Name }

// Decode implements agent.Dialect.
func (ownDialect) Decode(payload []byte) (hook agent.Hook, err error) {
	var e event
	err = unmarshal(payload, &e)
	if err == nil {
		hook, err = e.hook()
	}
	if err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read the event: %w (docs/own-agent.md lists the fields)", err)
	}
	return hook, nil
}

// Encode implements agent.Dialect.
func (ownDialect) Encode(hook agent.Hook, answer agent.Answer) []byte {
	r := reply{Version: version, Deny: cmp.Or(answer.Deny, answer.Ask), Continue: answer.SendBack, Notice: answer.Notice}
	if hook.CanInjectContext {
		r.Context = answer.Context
	}
	return line(r)
}

// EmptyAnswer is the answer to an event that got no other, because it was passed over or because of fault.
func EmptyAnswer(fault error) []byte {
	r := reply{Version: version}
	if fault != nil {
		r.Error = fault.Error()
	}
	return line(r)
}

func line(value any) []byte {
	encoded, _ := json.Marshal(value) // strings always encode
	return append(encoded, '\n')
}

// hooksOnly is the part of a dialect whose agent tells nothing but through its hooks.
type hooksOnly struct{}

// Inspect implements agent.Dialect.
func (hooksOnly) Inspect([]string) agent.Invocation { return agent.Invocation{} }

// ParseTranscriptLine implements agent.Dialect.
func (hooksOnly) ParseTranscriptLine([]byte) []protocol.Event { return nil }

// ContextUsage implements agent.Dialect.
func (hooksOnly) ContextUsage(string) agent.Usage { return agent.Usage{} }
