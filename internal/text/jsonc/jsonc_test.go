package jsonc

import (
	"strings"
	"testing"
)

func TestAppendKeepsTheLayout(t *testing.T) {
	for _, c := range []struct{ name, old, want string }{
		{"no file", "", "{\n  \"p\": {\n    \"d\": [\n      \"<x>\"\n    ]\n  }\n}\n"},
		{"one line", `{"z":1,"p":{"d":["a"]}}`, `{"z":1,"p":{"d":["a", "<x>"]}}`},
		{"already there, escaped", `{"p":{"d":["\u003cx>"]}}`, `{"p":{"d":["\u003cx>"]}}`},
		{"the last of two keys", `{"p":{},"p":{"d":[1]}}`, `{"p":{},"p":{"d":[1, "<x>"]}}`},
		{"BOM, CRLF, tabs", "\ufeff{\r\n\t\"p\": {}\r\n}", "\ufeff{\r\n\t\"p\": {\r\n\t\t\"d\": [\r\n\t\t\t\"<x>\"\r\n\t\t]\r\n\t}\r\n}"},
		{"comments", "{\"p\": {\"d\": [\n    \"a\" // why\n]}} // end", "{\"p\": {\"d\": [\n    \"a\", // why\n    \"<x>\"\n]}} // end"},
		{"only a comment", "{\"p\": {\"d\": [ // none\n]}}", "{\"p\": {\"d\": [ // none\n  \"<x>\"\n]}}"},
		{"trailing comma", "{\"p\": {\"d\": [\n \"a\",\n]}}", "{\"p\": {\"d\": [\n \"a\",\n \"<x>\",\n]}}"},
	} {
		got, err := Append(c.old, []string{"p", "d"}, "<x>", "<x>")
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestAppendKnowsAnObjectInAnyOrder(t *testing.T) {
	const old = `{"hooks": [{"B": 2, /* mine */ "A": 1}]}`
	if got, err := Append(old, []string{"hooks"}, struct{ A, B int }{1, 2}); err != nil || got != old {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestErrorsNameTheCauseAndQuoteNothing(t *testing.T) {
	for document, want := range map[string]string{
		"{\n\"key\": hunter2}":     "line 2",
		`["hunter2"]`:              "not an object",
		`{"p": {"d": "hunter2"}}`:  `"p.d" is not a list`,
		"\xff\xfe{\x00}\x00":       "UTF-16",
		strings.Repeat("[", 1<<20): "nested",
	} {
		_, err := Append(document, []string{"p", "d"}, 1)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
