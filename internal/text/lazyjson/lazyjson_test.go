package lazyjson

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"reflect"
	"testing"
	"time"

	"reanchor/internal/testkit/fixture"

	"pgregory.net/rapid"
)

type Inner struct {
	N    int64    `json:"n,omitempty"`
	Tags []string `json:",omitempty"`
}

type word string

type sample struct {
	Text string `json:"text"`
	Inner
	Word    word            `json:"word,omitempty"`
	On      bool            `json:"on,omitempty"`
	Exit    *int            `json:"exit,omitempty"`
	Part    Inner           `json:"part,omitzero"`
	Parts   []Inner         `json:"parts"`
	Counts  map[string]int  `json:"counts,omitempty"`
	Small   uint8           `json:"small,omitempty"`
	Bytes   []byte          `json:"bytes,omitempty"`
	At      time.Time       `json:"at,omitzero"`
	Level   slog.Level      `json:"level,omitempty"` // It has its own methods for JSON.
	Raw     json.RawMessage `json:"raw,omitempty"`
	Skipped int             `json:"-"`
}

func wantSameDecoding(t interface{ Fatalf(string, ...any) }, data []byte) {
	var got, want sample
	err, wantErr := Decode(data, &got), json.Unmarshal(data, &want)
	if (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q:\n got %+v, %v\nwant %+v, %v", data, got, err, want, wantErr)
	}
}

func TestSameAsEncodingJSON(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		value := rapid.Make[sample]().Draw(t, "value")
		value.Level, value.At = value.Level%8, time.Unix(rapid.Int64Range(0, 1<<32).Draw(t, "time"), 5).UTC()
		value.Raw = json.RawMessage(rapid.SampledFrom([]string{"", "null", `{"a":["}",1]}`}).Draw(t, "raw"))
		var got, want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		if err, wantErr := Encode(&got, &value), encoder.Encode(value); err != nil || wantErr != nil || got.String() != want.String() {
			t.Fatalf(" got %s %v\nwant %s %v", &got, err, &want, wantErr)
		}
		data := got.Bytes()
		if d := (decoder{data}); !d.value(reflect.ValueOf(new(sample)).Elem()) {
			t.Fatalf("what was written is left to encoding/json, from %q on", d.rest)
		}
		wantSameDecoding(t, data)

		at := rapid.IntRange(0, len(data)-1).Draw(t, "damaged at")
		wantSameDecoding(t, data[:at])
		data[at] = rapid.SampledFrom([]byte("\x00\xff\"\\{}[],:0-+ nA")).Draw(t, "damage")
		wantSameDecoding(t, data)
	})
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"text":"a","n":1,"Tags":["é","\n"],"on":true,"exit":0,"parts":[{},{"n":-2}],"counts":{"a":1},"at":"2026-01-02T03:04:05+01:00","raw":[1]}`,
		`{"n":1,"text":"a"}`, `{"TEXT":"a"}`, `{"text":"a","text":"b"}`, `{"new":1}`, `{"new":tru}`, `{"new":[{"a":"]"}],"n":2}`, `{"parts":[{"n":1}],"parts":[{}]}`, `{"exit":1,"exit":null}`,
		` { "text" : "a" }` + "\r\n", `{"text":"a"}{}`, `{"text":"a",}`,
		`{"n":01}`, `{"n":+1}`, `{"n":-0}`, `{"n":1e3}`, `{"n":99999999999999999999}`, `{"n":"1"}`, `{"on":truer}`, `{"parts":[]}`, `{"parts":[,]}`,
		`{"exit":null,"at":null,"raw":null}`, `{"text":"\ud800"}`, "{\"text\":\"\xff\x00\"}", `{"text":"a\`, `null`, `[]`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { wantSameDecoding(t, data) })
}
