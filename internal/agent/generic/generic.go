package generic

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

// Name is the word after `reanchor hook`.
const Name = "generic"

// Dialect is the dialect of anyone's own agent.
type Dialect struct{ HooksOnly }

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
func (Dialect) Name() string { return Name }

// Decode implements agent.Dialect.
func (Dialect) Decode(payload []byte) (hook agent.Hook, err error) {
	var e Event
	err = unmarshal(payload, &e)
	if err == nil {
		hook, err = e.toHook()
	}
	if err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read the event: %w (docs/own-agent.md lists the fields)", err)
	}
	return hook, nil
}

// Encode implements agent.Dialect.
func (Dialect) Encode(hook agent.Hook, answer agent.Answer) []byte {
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

// HooksOnly is the part of a dialect whose agent tells nothing but through its hooks.
type HooksOnly struct{}

// Inspect implements agent.Dialect.
func (HooksOnly) Inspect([]string) agent.Invocation { return agent.Invocation{} }

// ParseTranscriptLine implements agent.Dialect.
func (HooksOnly) ParseTranscriptLine([]byte) []protocol.Event { return nil }

// ContextUsage implements agent.Dialect.
func (HooksOnly) ContextUsage(string) agent.Usage { return agent.Usage{} }

// version is that of the event and the answer. It changes only when a field changes its meaning.
const version = 1

// Event is what an agent reports or asks.
type Event struct {
	Version int    `json:"v"`
	Name    string `json:"event"`
	Session string `json:"session"`
	Dir     string `json:"dir"`

	Reason  string `json:"reason"`
	Text    string `json:"text"`
	Machine bool   `json:"machine"`

	ID      string `json:"id"`
	Command string `json:"command"`
	Exit    *int   `json:"exit"`
	Output  string `json:"output"`
}

// unmarshal reads one JSON object, and words its faults for whoever wrote it.
func unmarshal(payload []byte, into any) error {
	payload = bytes.TrimSpace(bytes.TrimPrefix(payload, []byte("\ufeff")))
	if !bytes.HasPrefix(payload, []byte("{")) {
		return errors.New("standard input must hold one JSON object")
	}
	err := json.Unmarshal(payload, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[reflect.Kind]string{reflect.String: "a string", reflect.Int: "a whole number", reflect.Bool: "true or false"}
		return fmt.Errorf("%q must be %s, not a JSON %s", wrong.Field, cmp.Or(wanted[wrong.Type.Kind()], "an object"), wrong.Value)
	}
	return err
}

// toHook gives the event in our words. That of an unknown event has no session, and is passed over.
func (e Event) toHook() (agent.Hook, error) {
	if e.Version != 0 && e.Version != version {
		return agent.Hook{}, fmt.Errorf(`"v" is %d, and this reanchor reads version %d`, e.Version, version)
	}
	dir, err := filepath.Abs(e.Dir)
	hook := agent.Hook{EventName: e.Name, Session: e.Session, Dir: dir, CanInjectContext: true, AnyLaunchMode: true}
	var fault error
	switch strings.ToLower(e.Name) {
	case "":
		return agent.Hook{}, required("event", e.Name)
	case "session_start":
		hook.Point, hook.Events = agent.SessionStart, []protocol.Event{{Kind: protocol.SessionStarted}}
		if e.Reason != "" {
			var reset protocol.Event
			reset, fault = e.reset()
			hook.Events = append(hook.Events, reset)
		}
	case "prompt":
		hook.Point, hook.Events, fault = agent.Prompt, []protocol.Event{e.prompt()}, required("text", e.Text)
	case "reset":
		var reset protocol.Event
		reset, fault = e.reset()
		// Without the first event, two compactions in a row would pass for two reports of one.
		hook.Point, hook.Events = agent.AfterCompaction, []protocol.Event{{Kind: protocol.Compacting}, reset}
	case "command":
		hook.Point, hook.Tool, fault = agent.BeforeTool, e.tool(), required("command", e.Command)
		hook.Events = []protocol.Event{{Kind: protocol.CommandStarted, ID: hook.Tool.ID, Text: e.Command}}
	case "result":
		hook.Point, hook.Tool, fault = agent.AfterTool, e.tool(), required("command", e.Command)
		hook.Events = []protocol.Event{{Kind: protocol.CommandEnded, ID: hook.Tool.ID, Exit: e.Exit, Text: e.Output}}
	case "brief":
		hook.WantsBrief = true
	case "stop":
		hook.Point, hook.CanInjectContext, hook.Events = agent.Stop, false, []protocol.Event{{Kind: protocol.TurnEnded, Text: e.Text}}
	case "session_end":
		hook.Point, hook.CanInjectContext, hook.Events = agent.SessionEnd, false, []protocol.Event{{Kind: protocol.SessionEnded}}
	default:
		return agent.Hook{}, nil
	}
	return hook, cmp.Or(required("session", e.Session), fault, err)
}

func required(field, value string) error {
	if value == "" {
		return fmt.Errorf("%q is missing or empty", field)
	}
	return nil
}

func (e Event) reset() (protocol.Event, error) {
	switch reason := cmp.Or(protocol.Reason(strings.ToLower(e.Reason)), protocol.Compaction); reason {
	case protocol.Compaction, protocol.Resume, protocol.Clear:
		return protocol.Event{Kind: protocol.Reset, Reason: reason}, nil
	}
	return protocol.Event{}, fmt.Errorf(`"reason" must be compaction, resume or clear, not %.40q`, e.Reason)
}

func (e Event) prompt() protocol.Event {
	prompted := protocol.Event{Kind: protocol.Prompted, Text: e.Text}
	if e.Machine || strings.HasPrefix(e.Text, agent.OwnPrefix) {
		prompted.Reason = protocol.Machine
	}
	return prompted
}

// tool pairs a command with its result by its text, where the agent gives no id.
func (e Event) tool() agent.Tool {
	id := cmp.Or(e.ID, fmt.Sprintf("%.8x", sha256.Sum256([]byte(e.Command))))
	return agent.Tool{Name: "shell", ID: id, Command: e.Command, Failed: e.Exit != nil && *e.Exit != 0}
}
