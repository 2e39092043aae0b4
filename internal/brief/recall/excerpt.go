package recall

import (
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text"
)

const (
	// margin is how much of a line is shown on each side of a match.
	margin = 90
	// matchLines is how many lines with a match an excerpt has at most.
	matchLines = 3
	// excerptBytes is the length from which an excerpt gets no further line.
	excerptBytes = 560
)

// span is a range of bytes in an entry's body.
type span struct{ start, end int }

// excerpt returns a few lines of an entry's body, and the page of its first match. In order of need they are: a match
// of each word, the line that says what a call did, more matches, and how a call's output ends.
func excerpt(e agent.Entry, body, folded string, words []string) (lines string, page int) {
	var spans []span
	size := 0
	add := func(at, length int) {
		covers := func(s span) bool { return s.start <= at && at+length <= s.end }
		if size < excerptBytes && !slices.ContainsFunc(spans, covers) {
			s := around(body, at, length)
			spans, size = append(spans, s), size+s.end-s.start
		}
	}
	for _, word := range words {
		isShown := func(s span) bool { return strings.Contains(folded[s.start:s.end], word) }
		if !slices.ContainsFunc(spans, isShown) && len(spans) < matchLines {
			add(bestMatch(folded, word), len(word))
		}
	}
	page = pageAt(body, bestMatch(folded, words[0]))
	matches := len(spans)
	if e.IsCall() || e.Question != "" {
		add(0, 0)
	}
	for from := spans[0].end; matches < matchLines && size < excerptBytes; matches++ {
		next := strings.Index(folded[from:], words[0])
		if next < 0 {
			break
		}
		add(from+next, len(words[0]))
		from = around(body, from+next, len(words[0])).end
	}
	if len(spans) < matchLines && (e.Kind == agent.ShellCall || e.Kind == agent.SubagentCall || e.Question != "") {
		add(strings.LastIndexByte(body, '\n')+1, 0)
	}
	return join(body, spans), page
}

// bestMatch prefers the first match that is not a part of a longer word.
func bestMatch(folded, word string) int {
	isWordByte := func(i int) bool {
		return i >= 0 && i < len(folded) && strings.IndexByte("abcdefghijklmnopqrstuvwxyz0123456789_", folded[i]) >= 0
	}
	for from := 0; ; {
		next := strings.Index(folded[from:], word)
		if next < 0 {
			return strings.Index(folded, word)
		}
		at := from + next
		if !isWordByte(at-1) && !isWordByte(at+len(word)) {
			return at
		}
		from = at + len(word)
	}
}

// around returns a match with what fits of its line. What one side does not need goes to the other.
func around(body string, at, length int) span {
	before := text.Tail(body[:at], 2*margin)
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ := strings.Cut(text.Head(body[at+length:], 2*margin), "\n")
	before = text.Tail(before, max(margin, 2*margin-len(after)))
	after = text.Head(after, 2*margin-len(before))
	return span{at - len(before), at + length + len(after)}
}

// join puts the spans in order, and marks each cut within a line and each gap between lines.
func join(body string, spans []span) string {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		gap := body[done:max(done, s.start)]
		switch {
		case strings.TrimSpace(gap) == "" && done > 0 && strings.Contains(gap, "\n"):
			out.WriteString("\n")
		case gap == "":
		case done == 0:
			out.WriteString("… ")
		case strings.Contains(gap, "\n") && gap[0] != '\n':
			out.WriteString(" …\n… ")
		case strings.Contains(gap, "\n"):
			out.WriteString("\n… ")
		default:
			out.WriteString(" … ")
		}
		out.WriteString(body[max(done, s.start):max(done, s.end)])
		done = max(done, s.end)
	}
	if done < len(body) {
		out.WriteString(" …")
	}
	return out.String()
}
