package registry

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func dialects() []agent.Dialect {
	all := hookOnlyDialects()
	for _, adapter := range All() {
		all = append(all, adapter)
	}
	return all
}

// addObjects seeds f with the short JSON objects in the files, each on one line.
func addObjects(f *testing.F, pattern string) {
	for _, data := range fixture.ReadAll(f, pattern) {
		var object json.RawMessage
		for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.Decode(&object) == nil; {
			if line := new(bytes.Buffer); json.Compact(line, object) == nil && line.Len() < 2<<10 {
				f.Add(line.Bytes())
			}
		}
	}
}

func mustFold(t *testing.T, events []protocol.Event) {
	var s state.State
	for _, e := range events {
		if _, err := json.Marshal(e); err != nil {
			t.Fatalf("cannot encode %+v: %v", e, err)
		}
		s.Apply(e)
	}
}

func FuzzHookPayload(f *testing.F) {
	addObjects(f, "../*/testdata/hooks/*.json*")
	f.Add([]byte(`{"v":1,"event":"command","session":"s","dir":"/","id":"1","command":"git push"}`))
	f.Add([]byte(`{"event":"result","session":"s","command":"make","exit":2,"output":"no"}`))
	f.Add([]byte(`{"event":"session_start","session":"s","reason":"resume"}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, dialect := range dialects() {
			hook, err := dialect.Decode(payload)
			if err != nil {
				continue
			}
			mustFold(t, hook.Events)
			encoded := dialect.Encode(hook, agent.Answer{Context: "brief", Deny: "HELD"})
			if len(encoded) > 0 && !json.Valid(encoded) || hook.Point == agent.BeforeTool && !bytes.Contains(encoded, []byte("HELD")) {
				t.Fatalf("%s: got %s, want valid JSON with the denial", dialect.Name(), encoded)
			}
		}
	})
}

func FuzzTranscriptLine(f *testing.F) {
	addObjects(f, "../*/testdata/transcripts/*.json*")
	addObjects(f, "../*/testdata/lines/*.json*")
	f.Add([]byte(`{"id":"1","timestamp":"2026-01-01T00:00:00Z","type":"gemini","content":"x","tokens":{"input":9,"output":1,"cached":2}}`))
	path := filepath.Join(f.TempDir(), "transcript.jsonl")
	f.Fuzz(func(t *testing.T, line []byte) {
		fixture.Write(t, path, string(line)+"\n")
		for _, dialect := range dialects() {
			mustFold(t, dialect.ParseTranscriptLine(line))
			dialect.ContextUsage(path)
		}
	})
}
