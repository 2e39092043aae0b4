package jsonc

import (
	"bytes"
	"encoding/json"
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
