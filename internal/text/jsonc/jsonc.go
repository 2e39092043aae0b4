package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"reanchor/internal/text/textfile"
)

// maxDepth keeps the recursive parser's stack small.
const maxDepth = 1000

// Decode unmarshals document into v. A blank document is an empty object. Errors never quote the document,
// which may hold secrets.
func Decode(document string, v any) error {
	root, err := parse(document)
	if err != nil {
		return err
	}
	root.Standardize()
	err = json.Unmarshal(root.Pack(), v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q has a value of the wrong type", wrong.Field)
	}
	return err
}

// HasExtras reports whether document has comments or trailing commas, which some parsers reject.
func HasExtras(document string) bool {
	root, err := parse(document)
	return err == nil && !root.IsStandard()
}

// Append adds the missing values to the array at path, and creates the path if necessary.
func Append[T any](document string, path []string, values ...T) (string, error) {
	if len(values) > 0 && isBlank(document) {
		document += "{}" + styleOf(document).eol
	}
	for _, value := range values {
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(value)
		if err == nil {
			document, err = appendOne(document, path, strings.TrimSpace(encoded.String()))
		}
		if err != nil {
			return "", err
		}
	}
	return document, nil
}

func appendOne(document string, path []string, value string) (string, error) {
	at, err := parse(document)
	if err != nil {
		return "", err
	}
	for i, key := range path {
		object, ok := at.Value.(*hujson.Object)
		if !ok {
			return "", fmt.Errorf("the parent of %q is not an object", key)
		}
		next, found := member(object, key)
		if !found {
			value = "[" + value + "]"
			for _, inner := range slices.Backward(path[i+1:]) {
				value = "{" + string(hujson.String(inner)) + ":" + value + "}"
			}
			return insert(document, at, string(hujson.String(key))+": ", value), nil
		}
		at = next
	}
	array, ok := at.Value.(*hujson.Array)
	if !ok {
		return "", fmt.Errorf("%q is not a list", strings.Join(path, "."))
	}
	wanted, err := parse(value)
	if err != nil || slices.ContainsFunc(array.Elements, func(v hujson.Value) bool { return canonical(v) == canonical(wanted) }) {
		return document, err
	}
	return insert(document, at, "", value), nil
}

// member returns the last member with that key, as the agents' parsers do.
func member(object *hujson.Object, key string) (hujson.Value, bool) {
	for _, m := range slices.Backward(object.Members) {
		if name, ok := m.Name.Value.(hujson.Literal); ok && name.String() == key {
			return m.Value, true
		}
	}
	return hujson.Value{}, false
}

// canonical is the same for values that differ only in layout, escapes or the order of keys.
func canonical(v hujson.Value) string {
	var parts []string
	switch v := v.Value.(type) {
	case *hujson.Object:
		for _, m := range v.Members {
			parts = append(parts, canonical(m.Name)+":"+canonical(m.Value))
		}
		slices.Sort(parts)
	case *hujson.Array:
		for _, element := range v.Elements {
			parts = append(parts, canonical(element))
		}
	case hujson.Literal:
		parts = []string{v.String()}
	}
	return fmt.Sprintf("%c%q", v.Value.Kind(), parts)
}

func isBlank(document string) bool { return strings.TrimSpace(textfile.TrimBOM(document)) == "" }

// parse returns a tree whose offsets refer to document.
func parse(document string) (hujson.Value, error) {
	switch {
	case isBlank(document):
		document = "{}"
	case strings.ContainsRune(document, 0):
		return hujson.Value{}, errors.New("it is UTF-16 or binary; save it as UTF-8")
	case tooDeep(document):
		return hujson.Value{}, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	// Spaces in place of a BOM keep the offsets.
	body := textfile.TrimBOM(document)
	document = strings.Repeat(" ", len(document)-len(body)) + body
	root, err := hujson.Parse([]byte(document + "\n")) // A last comment needs its line end.
	if err != nil {
		line, column := 1, 1
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
		return root, fmt.Errorf("it is not valid JSON at line %d, column %d", line, column)
	}
	return root, nil
}

// tooDeep also counts brackets inside strings, which are rarely unbalanced.
func tooDeep(document string) bool {
	depth := 0
	for i := 0; i < len(document) && depth <= maxDepth; i++ {
		switch document[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		}
	}
	return depth > maxDepth
}
