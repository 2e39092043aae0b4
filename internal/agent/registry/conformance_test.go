package registry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func forEachAdapter(t *testing.T, test func(*testing.T, agent.Adapter)) {
	for _, adapter := range All() {
		t.Run(adapter.Name(), func(t *testing.T) {
			t.Parallel()
			test(t, adapter)
		})
	}
}

// testdataObjects returns the JSON objects in an adapter's testdata directories, each on one line.
func testdataObjects(t *testing.T, adapter agent.Adapter, dirs ...string) (objects [][]byte) {
	for _, dir := range dirs {
		paths, _ := filepath.Glob(filepath.Join("..", adapter.Name(), "testdata", dir, "*.json*")) // the pattern is well formed
		for _, path := range paths {
			for decoder := json.NewDecoder(strings.NewReader(fixture.ReadFile(t, path))); decoder.More(); {
				var object json.RawMessage
				fixture.Must(t, decoder.Decode(&object))
				var line bytes.Buffer
				fixture.Must(t, json.Compact(&line, object))
				objects = append(objects, line.Bytes())
			}
		}
	}
	return objects
}

func forEachPayload(t *testing.T, test func(*testing.T, agent.Adapter, []byte, agent.Hook)) {
	forEachAdapter(t, func(t *testing.T, adapter agent.Adapter) {
		payloads := testdataObjects(t, adapter, "hooks")
		if len(payloads) == 0 {
			t.Fatal("the adapter has no payloads in testdata/hooks")
		}
		for _, payload := range payloads {
			hook, err := adapter.Decode(payload)
			fixture.Must(t, err)
			test(t, adapter, payload, hook)
		}
	})
}

func withUnknownField(object []byte) []byte {
	return slices.Concat(object[:len(object)-1], []byte(`,"from_a_later_version":{"a":[1,null]}}`))
}

// forEachTypeChange visits copies of document in which one value is replaced by a value of another JSON type.
func forEachTypeChange(document []byte, visit func(key, old string, changed []byte)) {
	var walk func(from, to int)
	walk = func(from, to int) {
		decoder := json.NewDecoder(bytes.NewReader(document[from:to]))
		opening, _ := decoder.Token()
		for (opening == json.Delim('{') || opening == json.Delim('[')) && decoder.More() {
			var key json.Token
			if opening == json.Delim('{') {
				key, _ = decoder.Token()
			}
			var value json.RawMessage
			if decoder.Decode(&value) != nil {
				return
			}
			end := from + int(decoder.InputOffset())
			start := end - len(value)
			for _, other := range []string{`"new"`, `7.5`, `true`, `null`, `[7]`, `{"new":7}`} {
				if other[0] != value[0] {
					visit(fmt.Sprint(key), string(value), slices.Concat(document[:start], []byte(other), document[end:]))
				}
			}
			walk(start, end)
		}
	}
	walk(0, len(document))
}

// isWorkEvent is false for a count of tokens, which may come with any event.
func isWorkEvent(e protocol.Event) bool { return e.Kind != protocol.Measured }

func TestAnUnknownEventIsIgnored(t *testing.T) {
	forEachPayload(t, func(t *testing.T, adapter agent.Adapter, payload []byte, known agent.Hook) {
		payload = bytes.ReplaceAll(payload, []byte(agent.QuoteJSON(known.EventName)), []byte(`"FromALaterVersion"`))
		hook, err := adapter.Decode(payload)
		ignored := hook.Point == agent.Other && !slices.ContainsFunc(hook.Events, isWorkEvent)
		if err != nil || !ignored || len(adapter.Encode(hook, agent.Answer{})) > 0 {
			t.Fatalf("%s\ngot %+v, %v", payload, hook, err)
		}
	})
}

func TestAnUnknownFieldOfAPayloadIsIgnored(t *testing.T) {
	forEachPayload(t, func(t *testing.T, adapter agent.Adapter, payload []byte, want agent.Hook) {
		got, err := adapter.Decode(withUnknownField(payload))
		if err != nil || got.Point != want.Point || !cmp.Equal(got.Tool, want.Tool) || !cmp.Equal(got.Events, want.Events) {
			t.Fatalf("%s\ngot %+v, %v\nwant %+v", payload, got, err, want)
		}
	})
}

func TestANewTypeInAPayloadIsNotFatal(t *testing.T) {
	forEachPayload(t, func(t *testing.T, adapter agent.Adapter, payload []byte, want agent.Hook) {
		forEachTypeChange(payload, func(key, old string, changed []byte) {
			// A payload is unusable without its event and session.
			required := old == agent.QuoteJSON(want.EventName) || key == "session" || key == "session_id"
			if got, err := adapter.Decode(changed); !required && (err != nil || got.EventName != want.EventName) {
				t.Fatalf("%s\ngot %+v, %v", changed, got, err)
			}
		})
	})
}

func TestUnknownTranscriptContentIsIgnored(t *testing.T) {
	forEachAdapter(t, func(t *testing.T, adapter agent.Adapter) {
		for _, line := range []string{`{"type":"from_a_later_version","payload":{"type":7}}`, `{"type":7}`, `[]`, `null`, `{"type":`, ``} {
			if events := adapter.ParseTranscriptLine([]byte(line)); len(events) > 0 {
				t.Errorf("%s: got %+v, want no events", line, events)
			}
		}
		for _, line := range testdataObjects(t, adapter, "lines", "transcripts") {
			want := adapter.ParseTranscriptLine(line)
			if diff := cmp.Diff(want, adapter.ParseTranscriptLine(withUnknownField(line))); diff != "" {
				t.Fatalf("an unknown field in %s changes its events:\n%s", line, diff)
			}
			if len(want) > 0 {
				forEachTypeChange(line, func(_, _ string, changed []byte) { adapter.ParseTranscriptLine(changed) }) // it must not panic
			}
		}
	})
}

// An "allow" would skip the agent's own question to the person.
func TestNoAnswerAllows(t *testing.T) {
	forEachPayload(t, func(t *testing.T, adapter agent.Adapter, _ []byte, hook agent.Hook) {
		for _, answer := range []agent.Answer{
			{}, {Context: "x"}, {Notice: "x"}, {Deny: "x"}, {Ask: "x"}, {SendBack: "x"}, {SummaryGuidance: "x"},
			{Context: "x", Notice: "x", Deny: "x", Ask: "x", SendBack: "x", SummaryGuidance: "x"},
		} {
			encoded := strings.ToLower(string(adapter.Encode(hook, answer)))
			if strings.Contains(encoded, `"allow"`) || strings.Contains(encoded, `"approve"`) {
				t.Fatalf("%+v at %s: got %s, want no approval", answer, hook.EventName, encoded)
			}
			if hook.Point == agent.BeforeTool && answer.Deny+answer.Ask != "" && !strings.Contains(encoded, `"x"`) {
				t.Fatalf("%+v at %s: got %s, want the reason", answer, hook.EventName, encoded)
			}
		}
	})
}

func TestAContinuationDropsThePrompt(t *testing.T) {
	const prompt, session = "delete the old branches", "00000000-0000-4000-8000-000000000001"
	forEachAdapter(t, func(t *testing.T, adapter agent.Adapter) {
		for _, first := range []agent.Continuation{{}, {Headless: true}, {Session: session}, {Session: session, Headless: true}} {
			first.Prompt = prompt
			args := adapter.Continue(nil, first)
			if got := adapter.Inspect(args); got.Prompt != prompt || got.Headless != first.Headless || got.Session != first.Session {
				t.Errorf("%q: got %+v, want %+v", args, got, first)
			}
			for _, next := range []agent.Continuation{
				{Session: session}, {Session: session, Prompt: "Go on."}, {Prompt: "Go on."},
				{Prompt: "Go on.", Headless: true, OmitOutputFlags: true},
			} {
				if got := adapter.Continue(args, next); strings.Contains(fmt.Sprint(got), prompt) || adapter.Inspect(got).Session != next.Session {
					t.Errorf("Continue(%q, %+v): got %q", args, next, got)
				}
			}
		}
	})
}
