package english

import (
	"slices"
	"sort"
	"strings"

	"reanchor/internal/text"
)

// MaxQuestion is the most bytes that are kept of a question and its options.
const MaxQuestion = 2000

// questionWithOptions returns the blocks that ask, with what belongs to them. The first one asks, because a
// notification or a line of a table shows only the start.
func questionWithOptions(blocks []block) (kept []block) {
	const maxParagraphs = 2 // in a row, of those after a question or an option
	first := slices.IndexFunc(blocks, func(b block) bool { return b.ask >= Offers })
	if leadIn := listLeadIn(blocks, first); leadIn >= 0 {
		blocks[leadIn].ask, first = blocks[first].ask, leadIn
	}
	paragraphs := 0
	for _, b := range blocks[first:] {
		switch {
		case b.ask >= Offers, b.labelled:
			paragraphs = 0
		case paragraphs > maxParagraphs:
		case b.isSectionHeading():
			paragraphs = maxParagraphs + 1
		case b.isOption():
			paragraphs = 0
		case b.kind == paragraphBlock && !b.indented:
			paragraphs++
		}
		if paragraphs <= maxParagraphs {
			b.text = withShortLeadIn(&b)
			kept = append(kept, b)
		}
	}
	hasOptions := slices.ContainsFunc(kept, func(b block) bool { return b.isOption() && b.ask < Offers })
	if hasOptions || blocks[first].ask == Offers && !refersToOptions(&blocks[first]) {
		return kept
	}
	options := blocks[optionsStart(blocks[:first]):first]
	if len(options) > 0 {
		options[0].afterBlank = true
	}
	return append(kept, options...)
}

// listLeadIn finds the line that begins a question which ends in a list, as in "Is it:", "A) red", "B) blue?".
// It returns -1 if there is none.
func listLeadIn(blocks []block, question int) int {
	if question+1 < len(blocks) && blocks[question+1].kind == itemBlock && blocks[question+1].ask < Offers {
		return -1
	}
	i := question
	for i >= 0 && blocks[i].kind == itemBlock {
		i--
	}
	if i < 0 || i == question || !blocks[i].introduces() {
		return -1
	}
	return i
}

// withShortLeadIn drops the first sentences of a long paragraph, so that cutting its end does not remove the question.
func withShortLeadIn(b *block) string {
	const maxLeadIn = 200 // bytes
	if b.askStart <= maxLeadIn {
		return b.text
	}
	i := slices.IndexFunc(b.sentences, func(s agentSentence) bool { return b.askStart-s.start <= maxLeadIn })
	return b.text[b.sentences[i].start:]
}

func refersToOptions(b *block) bool {
	return slices.ContainsFunc(b.sentences, func(s agentSentence) bool { return hasAny(s.words, "these those any either option options") })
}

// optionsStart finds the list that the blocks end with, allowing for a recommendation after it. It returns
// len(blocks) if there is none.
func optionsStart(blocks []block) int {
	const maxBlocks, maxParagraphs = 80, 3
	oldest := max(len(blocks)-maxBlocks, 0)
	for i := len(blocks) - 1; i >= oldest; i-- {
		if blocks[i].labelled && blocks[i].number == 1 { // Such options may hold lists of their own.
			return i
		}
	}
	start, paragraphs, numbered := len(blocks), 0, false
	for i := len(blocks) - 1; i >= oldest && paragraphs <= maxParagraphs; i-- {
		b := &blocks[i]
		switch {
		case b.indented, b.kind == codeBlock:
		case b.isOption() && b.number == 1:
			return i
		case b.isOption():
			start, paragraphs, numbered = i, 0, numbered || b.number > 1
		case b.isSectionHeading(), start < len(blocks) && !numbered && (i == 0 || !blocks[i-1].isOptionTitle()):
			return start
		default:
			paragraphs++
		}
	}
	return start
}

// fitQuestion joins blocks within MaxQuestion bytes. If they are too long, the questions get room first, then the
// options, and then the text that explains them.
func fitQuestion(blocks []block) string {
	const cutNotice = "\n…"
	if whole := joinBlocks(blocks); len(whole) <= MaxQuestion {
		return whole
	}
	numbered := slices.ContainsFunc(blocks, func(b block) bool { return b.number > 0 && b.ask < Offers })
	var questions, options, others []*block
	for i := range blocks {
		b := &blocks[i]
		switch {
		case b.ask >= Offers:
			questions = append(questions, b)
		case b.number > 0 || !numbered && b.isOption() && !b.indented:
			options = append(options, b)
		default:
			others = append(others, b)
		}
	}
	room := MaxQuestion - len(cutNotice)
	for _, group := range [][]*block{questions, options, others} {
		room = shorten(group, room)
	}
	return joinBlocks(blocks) + cutNotice
}

// shorten cuts the longest blocks until all fit in room, and returns the room that is left. It empties the last
// blocks rather than cut all of them to a useless length.
func shorten(blocks []*block, room int) int {
	const useful, separator = 80, len("\n\n")
	size := func(limit int) (total int) {
		for _, b := range blocks {
			total += min(len(b.text), limit) + separator
		}
		return total
	}
	limit := useful + sort.Search(MaxQuestion, func(extra int) bool { return size(useful+extra+1) > room })
	full := false
	for _, b := range blocks {
		b.text = text.Short(b.text, limit)
		full = full || len(b.text)+separator > room
		if full {
			b.text = ""
		} else {
			room -= len(b.text) + separator
		}
	}
	if full {
		return 0
	}
	return room
}

func joinBlocks(blocks []block) string {
	var joined strings.Builder
	for i := range blocks {
		b := &blocks[i]
		if b.text == "" {
			continue
		}
		if b.afterBlank {
			joined.WriteByte('\n')
		}
		joined.WriteString("\n" + b.text)
	}
	return strings.TrimSpace(joined.String())
}
