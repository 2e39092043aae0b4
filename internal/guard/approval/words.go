package approval

import (
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// A message longer than maxTypedLines lines is mostly a paste, which not every agent marks: only the
// lines at its edges are taken for the person's own.
const (
	maxTypedLines = 40
	edgeLines     = 3
)

// Explicit gives the steps of a message's `approve ACTION[:TARGET]` lines.
func Explicit(message string) []protocol.Step {
	var steps []protocol.Step
	for _, line := range typedLines(message) {
		verb, rest, _ := strings.Cut(strings.TrimPrefix(line, "reanchor "), " ")
		if !strings.EqualFold(verb, "approve") {
			continue
		}
		rest = strings.Trim(rest, `'" .!`)
		names := []string{rest}
		if !strings.Contains(rest, ":") {
			names = slices.DeleteFunc(strings.Fields(strings.ReplaceAll(rest, ",", " ")), func(name string) bool { return name == "and" })
		}
		var named []protocol.Step
		for _, name := range names {
			if step, err := config.ParseStep(name); err == nil {
				named = append(named, step)
			}
		}
		if len(named) == len(names) {
			steps = append(steps, named...)
		}
	}
	return steps
}

// BareYes says whether a message is a yes and nothing else.
func BareYes(message string) bool {
	said := " " + strings.Join(state.Words(message), " ") + " "
	agrees := false
	for _, phrase := range strings.Split("yes,yep,yeah,y,ok,okay,sure,approved,approve,go ahead,do it,proceed", ",") {
		agrees = agrees || strings.Contains(said, " "+phrase+" ")
		said = strings.ReplaceAll(said, " "+phrase+" ", " ")
	}
	rest := strings.TrimSpace(said)
	return agrees && !strings.Contains(message, "?") && (rest == "" || rest == "please" || rest == "thanks")
}

// typedLines leaves out what a message only quotes: pastes, code blocks and quoted lines.
func typedLines(message string) []string {
	var lines []string
	closer := ""
	for line := range strings.Lines(message) {
		indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		line = strings.TrimSpace(line)
		if before, _, pasted := strings.Cut(line, "<pasted_content"); pasted && closer == "" {
			lines, closer = append(lines, strings.TrimSpace(before)), "</pasted_content"
		}
		switch {
		case closer != "":
			if _, after, closed := strings.Cut(line, closer); closed {
				_, after, _ = strings.Cut(after, ">")
				lines, closer = append(lines, strings.TrimSpace(after)), ""
			}
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			closer = line[:3]
		case !indented && !strings.HasPrefix(line, ">") && !strings.HasPrefix(line, "$ "):
			lines = append(lines, line)
		}
	}
	if len(lines) > maxTypedLines {
		return slices.Concat(lines[:edgeLines], lines[len(lines)-edgeLines:])
	}
	return lines
}
