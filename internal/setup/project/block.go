package project

import (
	"fmt"
	"strings"

	"reanchor/internal/text/markdown"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

const (
	beginMarker = "<!-- reanchor:begin -->"
	endMarker   = "<!-- reanchor:end -->"
)

// Block returns the instructions with their markers.
func Block() string { return beginMarker + "\n" + protocol.Instructions() + endMarker + "\n" }

// withBlock appends the block to content, or updates it in place. A file without a final newline is left
// without one, so that withoutBlock can restore it exactly.
func withBlock(content string) (string, error) {
	before, old, after, err := cutBlock(content)
	eol := lineEnd(old + content)
	block := strings.ReplaceAll(strings.TrimSuffix(Block(), "\n"), "\n", eol)
	switch {
	case err != nil:
		return "", err
	case old != "":
		return before + block + after, nil
	case content == "" || strings.HasSuffix(content, "\n"):
		return content + eol + block + eol, nil
	}
	return content + eol + eol + block, nil
}

func withoutBlock(content string) (string, error) {
	before, old, after, err := cutBlock(content)
	if err != nil || old == "" {
		return content, err
	}
	eol := lineEnd(old)
	if after == "" {
		return strings.TrimSuffix(strings.TrimSuffix(before, eol), eol), nil
	}
	_, after, _ = strings.Cut(after, "\n")
	// Remove the blank line too, unless it separates the user's paragraphs.
	separates := after != "" && !strings.HasPrefix(after, eol)
	if rest := strings.TrimSuffix(before, eol); rest == "" || strings.HasSuffix(rest, "\n") && !separates {
		before = rest
	}
	return before + after, nil
}

// lineEnd returns the line end of the first line, even if later lines end differently.
func lineEnd(content string) string {
	return textfile.LineEnd(content[:strings.IndexByte(content, '\n')+1])
}

type marker struct {
	text         string
	line, offset int
}

// cutBlock returns an empty block if content has none.
func cutBlock(content string) (before, block, after string, err error) {
	if err := textfile.CheckEditable(content); err != nil {
		return "", "", "", err
	}
	switch found := markers(content); {
	case len(found) == 0:
		return content, "", "", nil
	case len(found) == 2 && found[0].text == beginMarker && found[1].text == endMarker:
		start, end := found[0].offset, found[1].offset+len(endMarker)
		return content[:start], content[start:end], content[end:], nil
	default:
		return "", "", "", fmt.Errorf("the markers from line %d on are damaged; leave one %s and then one %s, or neither",
			found[0].line, beginMarker, endMarker)
	}
}

// markers finds the markers that are alone on a line and outside any closed code fence.
func markers(content string) (found []marker) {
	var scanner markdown.Scanner
	beforeFence, number, offset := 0, 0, 0
	for line := range strings.Lines(content) {
		number++
		trimmed := strings.TrimSpace(textfile.TrimBOM(line))
		switch scanner.Scan(trimmed) {
		case markdown.FenceStart:
			beforeFence = len(found)
		case markdown.FenceEnd:
			found = found[:beforeFence]
		}
		if trimmed == beginMarker || trimmed == endMarker {
			found = append(found, marker{trimmed, number, offset + strings.Index(line, trimmed)})
		}
		offset += len(line)
	}
	return found
}
