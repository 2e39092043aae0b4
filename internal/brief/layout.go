package brief

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/markdown"
	"reanchor/internal/text/redact"
)

const (
	unlimited = math.MaxInt32 // as a budget
	neverCut  = 1000          // the weight of a short part that must be shown whole
)

// part is a piece of a brief that can be shortened. render never exceeds the budget, and returns "" if nothing
// useful fits.
type part interface {
	render(budget int) string
}

// literal is reanchor's own text. It is shown whole or not at all.
type literal string

func (l literal) render(budget int) string {
	if l == "" || len(l) >= budget {
		return ""
	}
	return string(l) + "\n"
}

// quotedText is untrusted text under a label. It loses its middle when cut.
type quotedText struct{ label, body string }

func quote(label, body string) quotedText { return quotedText{label, redact.Sanitize(body)} }

func (q quotedText) render(budget int) string {
	const useful = 80
	room := budget - len(fence(q.label, q.body)) + len(q.body)
	if q.body == "" || room < min(len(q.body), useful) {
		return ""
	}
	return fence(q.label, text.Ends(q.body, room))
}

// list is untrusted text under a label. When cut, it drops the entries of lowest rank.
type list struct {
	label   string
	entries []entry
}

// entry is an item of a list. Its text must already have passed through redact.Inert.
type entry struct {
	text  string
	short string // shown if text does not fit
	rank  int
}

func listOf(label string, texts []string) list {
	l := list{label: label}
	for _, line := range texts {
		line = redact.Sanitize(redact.Line(line))
		l.entries = append(l.entries, entry{text: line, short: text.Short(line, 160)})
	}
	return l
}

func (l list) render(budget int) string {
	if len(l.entries) == 0 {
		return ""
	}
	const missing = "[… %d more not shown]"
	shown := text.Map(l.entries, func(e entry) string { return e.text })
	all := strings.Join(shown, "\n")
	whole := fence(l.label, all)
	if len(whole) <= budget {
		return whole
	}
	room := budget - (len(whole) - len(all)) - len(fmt.Sprintf(missing, len(shown)))
	if room < 0 {
		return ""
	}
	kept := l.selectEntries(shown, room)
	if left := len(shown) - len(kept); left > 0 {
		kept = append(kept, fmt.Sprintf(missing, left))
	}
	return fence(l.label, strings.Join(kept, "\n"))
}

// selectEntries fits as many short forms as it can, then uses the remaining room for whole texts.
func (l list) selectEntries(texts []string, room int) []string {
	order := sortedIndexes(len(texts), func(a, b int) int { return cmp.Compare(l.entries[b].rank, l.entries[a].rank) })
	chosen := make([]string, len(texts))
	for n, i := range order {
		shortest := texts[i]
		if short := l.entries[i].short; short != "" && len(short) < len(shortest) {
			shortest = short
		}
		if len(shortest) >= room {
			order = order[:n]
			break
		}
		chosen[i] = shortest
		room -= len(shortest) + 1
	}
	for _, i := range order {
		if extra := len(texts[i]) - len(chosen[i]); extra <= room {
			chosen[i] = texts[i]
			room -= extra
		}
	}
	return slices.DeleteFunc(chosen, func(s string) bool { return s == "" })
}

// share is a part with its weight in a group.
type share struct {
	part
	weight int
}

// group divides its budget among its parts by weight. What one does not use goes to the others.
type group struct {
	title  string
	shares []share
}

func (g group) render(budget int) string {
	const missing = "[… %s not shown]\n"
	var shares []share
	var whole []string
	for _, s := range g.shares {
		if rendered := s.render(unlimited); rendered != "" {
			shares, whole = append(shares, s), append(whole, rendered)
		}
	}
	if len(shares) == 0 {
		return ""
	}
	if all := g.title + strings.Join(whole, ""); len(all) <= budget {
		return all
	}
	// If a share is too small to be useful, drop parts from the end.
	for n := len(shares); n > 0; n-- {
		note := ""
		if n < len(shares) {
			note = fmt.Sprintf(missing, text.Count(len(shares)-n, "more part"))
		}
		if body, ok := divide(shares[:n], whole[:n], budget-len(g.title)-len(note)); ok {
			return g.title + body + note
		}
	}
	return ""
}

// divide renders first the parts that need least for their weight, so that the others get what is left. It
// reports false if a part does not fit at all.
func divide(shares []share, whole []string, budget int) (string, bool) {
	weights := 0
	for _, s := range shares {
		weights += s.weight
	}
	order := sortedIndexes(len(shares), func(a, b int) int {
		return cmp.Compare(len(whole[a])*shares[b].weight, len(whole[b])*shares[a].weight)
	})
	rendered := slices.Clone(whole)
	for _, i := range order {
		if allowed := budget * shares[i].weight / weights; len(whole[i]) > allowed {
			rendered[i] = shares[i].render(allowed)
			if rendered[i] == "" {
				return "", false
			}
		}
		budget -= len(rendered[i])
		weights -= shares[i].weight
	}
	return strings.Join(rendered, ""), true
}

func sortedIndexes(n int, compare func(a, b int) int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, compare)
	return order
}

func section(title string, shares ...share) group { return group{"\n## " + title + "\n", shares} }

// fence puts body in a code block that nothing in it can close.
func fence(label, body string) string {
	if label != "" {
		label += "\n"
	}
	return label + markdown.Fenced(body) + "\n"
}

// Quote puts untrusted text in a code block under a label.
func Quote(label, body string) string { return quote(label, body).render(unlimited) }

// capped is a part that never takes more than limit bytes.
type capped struct {
	part
	limit int
}

func (c capped) render(budget int) string { return c.part.render(min(budget, c.limit)) }

func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}
