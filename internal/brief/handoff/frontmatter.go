package handoff

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"reanchor/internal/text/english"
)

const (
	keyUpdated  = "updated"
	keyBranch   = "branch"
	keyName     = "session_name"
	keyPressure = "context_pressure"
)

func frontKeys() []string { return []string{keyUpdated, keyBranch, keyName, keyPressure} }

// A field is a key of the front matter and its lines, or a line without a key. Each field is parsed separately,
// so invalid YAML in one does not affect the others.
type field struct {
	number int
	key    string
	lines  []string
}

func keyOf(text string) string {
	key, _, found := strings.Cut(strings.TrimSpace(text), ":")
	if !found || strings.HasPrefix(key, "#") || (line{text: text}).nested() {
		return ""
	}
	key = strings.Join(english.Words(key), "_")
	for _, known := range frontKeys() {
		if key == strings.ReplaceAll(known, "_", "") {
			return known
		}
	}
	return key
}

// cutFront splits off the front matter, even if it follows a title or lacks its "---" lines.
func cutFront(lines []line) (front []field, rest []line) {
	isRule := func(l line) bool { return isUnderline(l.text) || strings.TrimSpace(l.text) == "..." }
	isKnown := func(l line) bool { return slices.Contains(frontKeys(), keyOf(l.text)) }
	head := lines
	if i := slices.IndexFunc(lines, endsFront); i >= 0 {
		head = lines[:i]
	}
	known := slices.IndexFunc(head, isKnown)
	start := slices.IndexFunc(head, func(l line) bool { return !l.blank() })
	for i := range max(known, 0) {
		if isRule(head[i]) {
			start = i
		}
	}
	var inner []line
	end := -1
	if start >= 0 && isRule(head[start]) {
		end = slices.IndexFunc(head[start+1:], isRule)
	}
	switch {
	case end >= 0:
		inner, rest = head[start+1:start+1+end], slices.Concat(lines[:start], lines[start+end+2:])
	case known >= 0:
		for end = known; end < len(head) && isKnown(head[end]); {
			end++
		}
		inner, rest = head[known:end], slices.Concat(lines[:known], lines[end:])
	default:
		return nil, lines
	}
	for _, l := range inner {
		if last := len(front) - 1; last >= 0 && front[last].key != "" && l.nested() {
			front[last].lines = append(front[last].lines, l.text)
		} else {
			front = append(front, field{l.number, keyOf(l.text), []string{l.text}})
		}
	}
	return front, rest
}

// endsFront reports whether l is a section's heading that cannot be a YAML comment or key.
func endsFront(l line) bool {
	name, level := heading(l)
	return name != "" && level > 1 && !strings.HasSuffix(l.text, ":")
}

// read returns a field's value and the comment beside it.
func (f field) read() (value, comment string) {
	_, written, _ := strings.Cut(strings.Join(f.lines, "\n"), ":")
	written = strings.TrimSpace(written)
	var parsed yaml.Node
	if yaml.Unmarshal([]byte("key: "+written), &parsed) != nil || len(parsed.Content) == 0 || len(parsed.Content[0].Content) != 2 {
		return written, ""
	}
	key, node := parsed.Content[0].Content[0], parsed.Content[0].Content[1]
	if node.Kind != yaml.ScalarNode {
		return written, ""
	}
	return strings.TrimSpace(node.Value), key.LineComment + node.LineComment
}

func checkValue(key, value string) (err error) {
	switch {
	case key == keyUpdated:
		_, err = parseDate(value)
	case key == keyBranch && len(strings.Fields(value)) > 1:
		err = errors.New("give the branch's name alone")
	case key == keyPressure && !slices.Contains([]string{"low", "medium", "high"}, strings.ToLower(value)):
		err = errors.New("give low, medium or high")
	}
	return err
}

// parseDate parses the common date formats. A date without a zone is in local time.
func parseDate(written string) (time.Time, error) {
	if seconds, err := strconv.ParseInt(written, 10, 64); err == nil && len(written) == 10 {
		return time.Unix(seconds, 0), nil
	}
	tidy := strings.NewReplacer(", ", " ", " AT ", " ", "1ST", "1", "2ND", "2", "3RD", "3", "TH ", " ", "TH, ", " ")
	spelled := strings.Join(strings.Fields(tidy.Replace(strings.ToUpper(written))), " ")
	read := func(days ...string) (time.Time, bool) {
		for _, day := range days {
			for _, clock := range []string{"", "T15:04:05", "T15:04", "T150405", " 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", " 3:04PM"} {
				for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " MST"} {
					if at, err := time.ParseInLocation(day+clock+zone, spelled, time.Local); err == nil {
						return at, true
					}
				}
			}
		}
		return time.Time{}, false
	}
	if at, ok := read(
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006",
		"Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006",
		"Mon 2 Jan 2006", "Mon Jan 2 2006", "Monday January 2 2006", "Monday 2 January 2006", time.UnixDate, "Mon Jan 2 15:04:05 2006",
	); ok {
		return at, nil
	}
	monthFirst, american := read("1/2/2006", "1-2-2006")
	dayFirst, european := read("2/1/2006", "2-1-2006")
	switch {
	case american && european && !monthFirst.Equal(dayFirst):
		return time.Time{}, errors.New("the order of day and month is ambiguous; write it like 2026-01-31T17:00:00Z")
	case american:
		return monthFirst, nil
	case european:
		return dayFirst, nil
	}
	return time.Time{}, errors.New("give a date, as in 2026-01-31T17:00:00Z")
}
