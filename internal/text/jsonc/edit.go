package jsonc

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"reanchor/internal/text/textfile"
)

type style struct{ eol, step string }

func styleOf(document string) style {
	s := style{eol: textfile.LineEnd(document), step: "  "}
	for line := range strings.Lines(document) {
		if indent := indentOf(line); indent != "" && strings.HasPrefix(line[len(indent):], `"`) {
			s.step = indent
			break
		}
	}
	return s
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func indentAt(document string, offset int) string {
	return indentOf(document[strings.LastIndexByte(document[:offset], '\n')+1:])
}

// format indents value over lines that start with indent.
func (s style) format(value, indent string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(value), indent, s.step) // The value is our own encoding.
	return strings.ReplaceAll(out.String(), "\n", s.eol)
}

// insert appends an item to an object or an array, formatted like the previous item.
func insert(document string, container hujson.Value, label, value string) string {
	s := styleOf(document)
	closing := container.EndOffset - 1
	// Insert after any comments, so that they stay with their item.
	at := len(strings.TrimRight(document[:closing], " \t\r\n"))
	onLines := strings.Contains(document[at:closing], "\n")
	items := itemsOf(container)
	if len(items) == 0 {
		outer, rest := indentAt(document, container.StartOffset), document[at:]
		if !onLines {
			rest = s.eol + outer + document[closing:]
		}
		return document[:at] + s.eol + outer + s.step + label + s.format(value, outer+s.step) + rest
	}
	start, last := items[len(items)-1].start, items[len(items)-1].value
	added := " " + label + value
	if onLines || strings.Contains(document[container.StartOffset:start], "\n") {
		indent := indentAt(document, start)
		added = s.eol + indent + label + s.format(value, indent)
	}
	if hasTrailingComma := last.AfterExtra != nil; hasTrailingComma {
		return document[:at] + added + "," + document[at:]
	}
	return document[:last.EndOffset] + "," + document[last.EndOffset:at] + added + document[at:]
}

// Any is the path element that matches every member or element.
const Any = "*"

// Remove deletes the unwanted values at path, and any object or array that is left without items or comments.
// It keeps values that do not decode as a T.
func Remove[T any](document string, path []string, unwanted func(T) bool) (string, error) {
	match := func(v hujson.Value) bool {
		var value T
		return Decode(document[v.StartOffset:v.EndOffset], &value) == nil && unwanted(value)
	}
	for {
		root, err := parse(document)
		if err != nil {
			return "", err
		}
		chain := find(root, path, match)
		if chain == nil {
			return document, nil
		}
		for len(chain) > 1 && chain[0].isOnlyItem(document) {
			chain = chain[1:]
		}
		document = chain[0].cut(document)
	}
}

// An item is a member of an object or an element of an array.
type item struct {
	container, value hujson.Value
	name             string
	start            int
	// comma is the offset of the comma to remove with the item, or 0.
	comma int
}

func itemsOf(container hujson.Value) (items []item) {
	switch c := container.Value.(type) {
	case *hujson.Object:
		for _, m := range c.Members {
			name, _ := m.Name.Value.(hujson.Literal)
			items = append(items, item{container: container, value: m.Value, name: name.String(), start: m.Name.StartOffset})
		}
	case *hujson.Array:
		for _, element := range c.Elements {
			items = append(items, item{container: container, value: element, start: element.StartOffset})
		}
	}
	for i, it := range items {
		if i < len(items)-1 || it.value.AfterExtra != nil {
			items[i].comma = it.value.EndOffset + len(it.value.AfterExtra)
		} else if i > 0 {
			items[i].comma = items[i-1].comma
		}
	}
	return items
}

// find returns the first matching item at path, followed by the items that contain it.
func find(container hujson.Value, path []string, match func(hujson.Value) bool) []item {
	for _, it := range itemsOf(container) {
		switch {
		case path[0] != Any && path[0] != it.name:
		case len(path) > 1:
			if chain := find(it.value, path[1:], match); chain != nil {
				return append(chain, it)
			}
		case match(it.value):
			return []item{it}
		}
	}
	return nil
}

func (it item) isOnlyItem(document string) bool {
	around := document[it.container.StartOffset+1:it.start] + document[it.value.EndOffset:it.container.EndOffset-1]
	return strings.Trim(around, ", \t\r\n") == ""
}

func (it item) cut(document string) string {
	before, after := []byte(document[:it.start]), []byte(document[it.value.EndOffset:])
	if at := it.comma - it.value.EndOffset; at >= 0 {
		after = slices.Delete(after, at, at+1)
	} else if it.comma > 0 {
		before = slices.Delete(before, it.comma, it.comma+1)
	}
	kept, rest := strings.TrimRight(string(before), " \t\r\n"), strings.TrimLeft(string(after), " \t")
	startsLine := strings.Contains(string(before[len(kept):]), "\n")
	if startsLine && strings.IndexAny(rest, "\r\n") != 0 {
		return string(before) + rest // What follows must not join a comment on the line above.
	}
	return kept + string(after)
}
