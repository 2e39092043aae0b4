package main

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// callsAfter is how many tool calls after a compaction show what the agent needed.
const callsAfter = 30

// detailPattern matches a URL, a path, a file's name, a compound identifier, a hash or a #number. The product's own
// rules are not used, so that they do not judge themselves.
var detailPattern = regexp.MustCompile(`https?://[^\s"'<>()\[\]\\` + "`" + `]+|[\w.@~-]*(?:/[\w.@-]+)+|[\w-]+\.(?:go|py|[jt]sx?|rs|md|json|ya?ml|toml|sh|txt)\b|` +
	`\b[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+\b|\b[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]*)+\b|\b[0-9a-f]*(?:\d[a-f]|[a-f]\d)[0-9a-f]*\b|#\d+`)

// neededDetails returns the details in the calls after the compaction at a step that also occurred before it.
func (s *session) neededDetails(compaction int) (details []string) {
	const shortest = 6
	var before strings.Builder
	for _, earlier := range s.steps[:compaction] {
		before.WriteString(s.relative(earlier.words) + "\n")
	}
	calls := 0
	for _, later := range s.steps[compaction+1:] {
		if later.kind == compacted || calls == callsAfter {
			break
		}
		if !later.isCall {
			continue
		}
		calls++
		for _, detail := range detailPattern.FindAllString(s.relative(later.words), -1) {
			detail = strings.TrimPrefix(strings.TrimRight(detail, ".,:/"), "./")
			if len(detail) >= shortest && detail != s.dir && !slices.Contains(details, detail) {
				details = append(details, detail)
			}
		}
	}
	return slices.DeleteFunc(details, func(detail string) bool { return !strings.Contains(before.String(), detail) })
}

func (s *session) relative(text string) string {
	if len(s.dir) < 2 {
		return text
	}
	return strings.ReplaceAll(text, s.dir+"/", "")
}

// stringsIn returns the strings in a JSON value, one on each line, without the names of its fields.
func stringsIn(value json.RawMessage) string {
	var text string
	var list []json.RawMessage
	var fields map[string]json.RawMessage
	switch {
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &fields) == nil:
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			list = append(list, fields[name])
		}
	default:
		_ = json.Unmarshal(value, &list) // A number has no strings.
	}
	for _, item := range list {
		text += stringsIn(item) + "\n"
	}
	return text
}
