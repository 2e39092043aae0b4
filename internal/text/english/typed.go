package english

import (
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/markdown"
)

// A message of more than maxTypedLines is mostly a paste, which not every agent marks. Only edgeLines at each end
// count as typed.
const (
	maxTypedLines = 40
	edgeLines     = 3
)

// TypedLines returns the lines of a message that the person typed themselves.
func TypedLines(message string) []string {
	first, _, last := splitEdges(unmarkedLines(message))
	return slices.Concat(first, last)
}

func splitEdges(lines []string) (first, middle, last []string) {
	if len(lines) <= maxTypedLines {
		return lines, nil, nil
	}
	return lines[:edgeLines], lines[edgeLines : len(lines)-edgeLines], lines[len(lines)-edgeLines:]
}

// unmarkedLines leaves out what is marked as someone else's: attachments, code, quotations and terminal output.
func unmarkedLines(message string) (lines []string) {
	fences := markdown.Scanner{Fences: markdown.CloseAnywhere}
	for line := range strings.Lines(strings.TrimRight(withoutAttachments(message), " \t\r\n")) {
		indented := isIndented(line)
		line = strings.TrimSpace(line)
		if fences.Scan(line) == markdown.Prose && !indented && !strings.HasPrefix(line, ">") {
			lines = append(lines, line)
		}
	}
	start, end := terminalOutput(lines)
	return slices.Delete(lines, start, end)
}

func withoutAttachments(message string) string {
	var kept strings.Builder
	for _, piece := range splitAttachments(message) {
		if !piece.Pasted {
			kept.WriteString(piece.Text)
		} else if kept.Len() > 0 {
			kept.WriteString("\n")
		}
	}
	return kept.String()
}

func isIndented(line string) bool {
	return strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
}

// splitAttachments finds the elements in which agents and editors wrap a paste, a selection or piped input. Other than
// a paste or a selection, an element counts only if it is closed, because people write "Promise<File>".
func splitAttachments(message string) (pieces []Piece) {
	const codexRequest = "\n## My request for Codex:" // It follows what Codex's editor extension adds.
	if i := strings.LastIndex(message, codexRequest); i >= 0 {
		end := i + len(codexRequest)
		pieces, message = append(pieces, Piece{message[:end], true}), message[end:]
	}
	unclosed := map[string]bool{}
	for rest := message; ; {
		var found bool
		_, rest, found = strings.Cut(rest, "<")
		if !found {
			return append(pieces, Piece{Text: message})
		}
		name := rest[:max(strings.IndexAny(rest[:min(len(rest), 40)], " >\n"), 0)]
		words := Words(name)
		attaches := hasAny(words, "pasted ide selection stdin stdout stderr terminal output log logs file attachment reminder bash") &&
			!strings.ContainsAny(name, "/.") && !unclosed[name]
		if attaches && !startsWith(words, "pasted ide") && !strings.Contains(rest, "</"+name) {
			attaches, unclosed[name] = false, true
		}
		if !attaches {
			continue
		}
		start := len(message) - len(rest) - len("<")
		_, rest, _ = strings.Cut(rest, "</"+name)
		_, rest, _ = strings.Cut(rest, ">")
		pieces = append(pieces, Piece{Text: message[:start]}, Piece{message[start : len(message)-len(rest)], true})
		message = rest
	}
}

// terminalOutput finds the lines from the first prompt of a shell or an agent to where the last one's output ends.
func terminalOutput(lines []string) (start, end int) {
	start = slices.IndexFunc(lines, hasTerminalPrompt)
	if start < 0 {
		return 0, 0
	}
	end = len(lines)
	for !hasTerminalPrompt(lines[end-1]) {
		end--
	}
	isIdlePrompt := len(strings.Fields(lines[end-1])) == 1 // No output follows a prompt without a command.
	for !isIdlePrompt && end < len(lines) && lines[end] != "" {
		words := Words(lines[end])
		if resumesRequest(words) || end == len(lines)-1 && startsWith(words, "approve") {
			break
		}
		end++
	}
	return start, end
}

// hasTerminalPrompt recognizes "$ ls", "❯ ls", "(venv) me@box:~/shop$ ls", "me@box shop % ls" and an agent's screen.
func hasTerminalPrompt(line string) bool {
	words := strings.Fields(text.Head(line, 200))
	if len(words) > 1 && strings.HasPrefix(words[0], "(") && strings.HasSuffix(words[0], ")") {
		words = words[1:]
	}
	if len(words) == 0 {
		return false
	}
	isPlace := strings.ContainsAny(words[0], "@~") || words[0] == "PS"
	endsPrompt := func(word string) bool {
		return text.HasAnySuffix(word, "$", "%", "#", "❯") || words[0] == "PS" && strings.HasSuffix(word, ">")
	}
	return is(words[0], "$ % ❯ ➜ λ ⏺ ⎿ › └") || isPlace && slices.ContainsFunc(words[:min(len(words), 3)], endsPrompt)
}
