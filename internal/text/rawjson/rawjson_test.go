package rawjson

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` { "a" : [ 1 , {"b":"}"} , [] ] , "c" : null } `, `{"a":"\\","b":"\\\"","c":"\/\b\f\n\r\t"}`,
		`{"a":"\u00e9\ud83d\ude00 \ud83d \ude00\ud83d\u0041"}`, `{"a":-1.5e3,"b":true}`, `{"a":"\u12`, `{"a":[}`, `[1]`, `{"a"`, `"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fields, whole := Parse(text)
		_, _ = maps.Collect(Value(text).Scalars()), Value(text).Head(5) // Any text is safe to read.
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &want) != nil || want == nil || !utf8.ValidString(text) {
			return
		}
		got := map[string]Value{}
		for _, field := range fields {
			got[field.DecodedName()] = field.Value
		}
		if !whole || len(got) != len(want) {
			t.Fatalf("Parse(%q) = %q, %t", text, fields, whole)
		}
		for name, raw := range want {
			var decoded string
			var items []json.RawMessage
			_, _ = json.Unmarshal(raw, &decoded), json.Unmarshal(raw, &items) // At most one is of the right type.
			sameItem := func(v Value, item json.RawMessage) bool { return string(v) == string(item) }
			if v := got[name]; string(v) != string(raw) || v.Text() != decoded || !slices.EqualFunc(slices.Collect(v.Items()), items, sameItem) {
				t.Errorf("field %q of %q = %q with the text %q, want %q with %q", name, text, v, v.Text(), raw, decoded)
			}
		}
	})
}

func TestAnObjectThatIsNotWholeIsNoticed(t *testing.T) {
	for _, text := range []string{"", "[]", `{"a":1`, `{"a":"x`, `{"a":{"b":1}`, `{"a":1}{"b":2}`, `{"a":"x{"b":"y"}`, `{a:1}`, `{"a":}`, `{"a":1,}`} {
		if fields, whole := Parse(text); whole {
			t.Errorf("Parse(%q) = %q, want no whole object", text, fields)
		}
	}
}

func TestLookupsAndDeepNesting(t *testing.T) {
	deep := strings.Repeat("[", 1<<20) + `"bottom"` + strings.Repeat("]", 1<<20)
	v := Value(`{"deep":` + deep + `,"a":{"n":-3,"yes":true,"at":"2026-12-25T11:00:00Z"}}`)
	if *v.Get("a", "n").Int() != -3 || !v.Get("a", "yes").Bool() || v.Get("a", "at").Time().Hour() != 11 || v.Get("a", "none", "n") != "" {
		t.Errorf("the lookups in %s are wrong", v.Get("a"))
	}
	if got := slices.Sorted(maps.Values(maps.Collect(v.Scalars()))); !slices.Equal(got, []string{"-3", "2026-12-25T11:00:00Z", "bottom"}) {
		t.Errorf("scalars = %q", got)
	}
}
