package handoff

import (
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/english"
)

// A passage is what a person wrote under one heading of a handoff.
type passage struct {
	title   string
	section string // the standard section that it is in, if any
	items   []string
}

// passages also takes a line in bold, an underlined one, or a label alone on its line for a heading. A paragraph
// counts as one item.
func (d document) passages() (all []passage) {
	for _, s := range d.sections {
		title, _, _ := strings.Cut(s.heading, "\n")
		all = append(all, passage{title: strings.Trim(title, "#*: \t"), section: s.name})
		open := false
		for i, l := range s.lines {
			last, words := &all[len(all)-1], strings.TrimSpace(l.text)
			itemWords, isItem := l.item()
			switch {
			case l.blank() || isUnderline(l.text) || l.literal && strings.HasPrefix(words, "<!--"):
				open = false
			case isItem:
				last.items, open = append(last.items, itemWords), true
			case !l.literal && !l.nested() && (isLabel(words) || !open && i+1 < len(s.lines) && isUnderline(s.lines[i+1].text)):
				all, open = append(all, passage{title: strings.Trim(words, "*_: "), section: s.name}), false
			case open || l.nested() && len(last.items) > 0:
				last.items[len(last.items)-1] += " " + words
			default:
				last.items, open = append(last.items, words), true
			}
		}
	}
	return slices.DeleteFunc(all, func(p passage) bool { return len(p.items) == 0 })
}

func isLabel(line string) bool {
	const maxWords = 4
	isBold := strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**")
	return (isBold || strings.HasSuffix(line, ":")) && len(strings.Fields(line)) <= maxWords
}

// listFor returns the list of the envelope that a heading's words name, or nil. The order matters for such titles as
// "Rejected decisions" and "Open decisions".
func (e *Envelope) listFor(title string) *[]string {
	words := english.Words(title)
	has := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return text.InList(strings.TrimSuffix(word, "s"), list, ' ') })
	}
	switch {
	case has("resolved answered closed"): // Such a question is not pending, and its answer may be anything.
		return nil
	case has("discarded rejected abandoned dropped dead"):
		return &e.Discarded
	case has("file artifact artefact document doc reference link"):
		return &e.Artifacts
	case has("question blocker blocked pending unresolved undecided unknown"), has("open needed") && has("decision issue point"):
		return &e.Pending
	case has("assumption decision constraint rule convention"):
		return &e.Assumptions
	}
	return nil
}
