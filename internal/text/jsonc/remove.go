package jsonc

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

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
