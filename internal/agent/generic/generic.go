package generic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

// Name is the word after `reanchor hook`.
const Name = "generic"

// version is the format of Event and reply. It changes only when a field changes its meaning.
const version = 1

// Event is the input of `reanchor hook generic`.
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

type Dialect struct{ HooksOnly }

// reply always has every field, so that a script needs no defaults.
type reply struct {
	Version  int    `json:"v"`
	Context  string `json:"context"`
	Deny     string `json:"deny"`
	Continue string `json:"continue"`
	Notice   string `json:"notice"`
	Error    string `json:"error"`
}

func (Dialect) Name() string { return Name }

func (Dialect) Decode(payload []byte) (hook agent.Hook, err error) {
	var e Event
	err = unmarshal(payload, &e)
	if err == nil {
		hook, err = e.toHook()
	}
	if err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read the event: %w (docs/reference/generic-hook.md lists the fields)", err)
	}
	return hook, nil
}

func (Dialect) Encode(hook agent.Hook, answer agent.Answer) []byte {
	r := reply{Version: version, Deny: cmp.Or(answer.Deny, answer.Ask), Continue: answer.SendBack, Notice: answer.Notice}
	if hook.CanInjectContext {
		r.Context = answer.Context
	}
	return agent.JSONLine(r)
}

// EmptyAnswer returns the reply to an event that was ignored, or that failed with err.
func EmptyAnswer(err error) []byte {
	r := reply{Version: version}
	if err != nil {
		r.Error = err.Error()
	}
	return agent.JSONLine(r)
}

// HooksOnly is embedded in the Dialect of an agent whose arguments and transcript we do not read.
type HooksOnly struct{ agent.NoTranscript }

func (HooksOnly) Inspect([]string) agent.Invocation { return agent.Invocation{} }

// unmarshal parses one JSON object. Its errors are written for the author of the agent.
func unmarshal(payload []byte, into any) error {
	payload = bytes.TrimSpace(textfile.TrimBOM(payload))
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

// toHook returns a hook without a session for an unknown event, so that it is ignored.
func (e Event) toHook() (agent.Hook, error) {
	if e.Version != 0 && e.Version != version {
		return agent.Hook{}, fmt.Errorf(`"v" is %d, and this reanchor reads version %d`, e.Version, version)
	}
	dir, err := filepath.Abs(e.Dir)
	hook := agent.Hook{EventName: e.Name, Session: e.Session, Dir: dir, CanInjectContext: true, AnyLaunchMode: true}
	reset, badReason := e.reset()
	var invalid error
	switch strings.ToLower(e.Name) {
	case "":
		return agent.Hook{}, required("event", e.Name)
	case "session_start":
		hook.Point, hook.Events = agent.SessionStart, event.List(event.SessionStarted(""))
		if e.Reason != "" {
			hook.Events, invalid = append(hook.Events, reset), badReason
		}
	case "prompt":
		hook.Point, invalid = agent.Prompt, required("text", e.Text)
		hook.Events = event.List(event.Prompted(e.Text, e.Machine || strings.HasPrefix(e.Text, agent.OwnPrefix)))
	case "reset":
		hook.Point, invalid = agent.AfterCompaction, badReason
		// Without Compacting, two compactions in a row would look like two reports of one.
		hook.Events = event.List(event.Of(protocol.Compacting), reset)
	case "command":
		hook.Point, hook.Tool, invalid = agent.BeforeTool, e.tool(), required("command", e.Command)
		hook.Events = event.List(event.CommandStarted(hook.Tool.ID, e.Command, ""))
	case "result":
		hook.Point, hook.Tool, invalid = agent.AfterTool, e.tool(), required("command", e.Command)
		hook.Events = event.List(event.CommandEnded(hook.Tool.ID, e.Output))
		hook.Events[0].Exit = e.Exit
	case "brief":
		hook.WantsBrief = true
	case "stop":
		hook.Point, hook.CanInjectContext, hook.Events = agent.Stop, false, event.List(event.TurnEnded(e.Text, 0))
	case "session_end":
		hook.Point, hook.CanInjectContext, hook.Events = agent.SessionEnd, false, event.List(event.SessionEnded(""))
	default:
		return agent.Hook{}, nil
	}
	return hook, cmp.Or(required("session", e.Session), invalid, err)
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
		return event.Reset(reason), nil
	}
	return protocol.Event{}, fmt.Errorf(`"reason" must be compaction, resume or clear, not %.40q`, e.Reason)
}

// tool uses a digest of the command as its id, if the agent gives none.
func (e Event) tool() agent.Tool {
	id := cmp.Or(e.ID, text.Digest(e.Command)[:16])
	return agent.Tool{Name: "shell", ID: id, Command: e.Command, Failed: e.Exit != nil && *e.Exit != 0}
}
