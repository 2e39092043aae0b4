package english

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"reanchor/internal/text"
	"reanchor/internal/text/markdown"
)

type blockKind int

const (
	paragraphBlock blockKind = iota
	itemBlock                // a list item
	titleBlock               // a heading, or a line that is all bold
	tableBlock               // one row
	quoteBlock
	codeBlock // one line
)

// block is a line of an agent's message, with the lines that continue its sentence.
type block struct {
	text       string
	kind       blockKind
	afterBlank bool
	indented   bool
	number     int  // the place that its marker gives it in a list: 2 for "2." and for "B)"
	labelled   bool // its marker is of a kind that only options have: "B)" or "Option 2"
	sentences  []agentSentence
	ask        Ask
	askStart   int // the offset in text of the first sentence that asks
}

// isOption reports whether a block has the form of one choice among several.
func (b *block) isOption() bool {
	return b.kind == itemBlock || b.kind == tableBlock || b.isOptionTitle()
}

func (b *block) isOptionTitle() bool {
	return b.labelled || b.kind == titleBlock && !b.isSectionHeading() && !b.introduces()
}

// isSectionHeading leaves out the lower headings, which are also used for options.
func (b *block) isSectionHeading() bool {
	return !b.labelled && text.HasAnyPrefix(b.text, "# ", "## ")
}

func splitBlocks(message string) []block {
	lines := strings.Split(message, "\n")
	isCode := fencedLines(lines)
	var blocks []block
	afterBlank := false
	for i := 0; i < len(lines); i++ {
		if strings.TrimFunc(lines[i], isSpaceOrRule) == "" {
			afterBlank = true
			continue
		}
		b, first := block{kind: codeBlock, afterBlank: afterBlank, indented: text.HasAnyPrefix(lines[i], "  ", "\t")}, i
		markerEnd := 0
		if !isCode[i] {
			markerEnd = b.readMarker(lines[i])
		}
		for (b.kind == paragraphBlock || b.kind == itemBlock) && i+1 < len(lines) && !isCode[i+1] && continuesLine(lines[i+1]) {
			i++
		}
		b.text = strings.TrimRightFunc(strings.Join(lines[first:i+1], "\n"), unicode.IsSpace)
		if b.kind != codeBlock {
			introduced := len(blocks) > 0 && blocks[len(blocks)-1].introduces() && !blocks[len(blocks)-1].announcesQuestions()
			b.sentences = splitAgentSentences(b.text, min(markerEnd, len(b.text)), b.kind == paragraphBlock && !introduced)
		}
		blocks, afterBlank = append(blocks, b), false
	}
	return blocks
}

func isSpaceOrRule(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '─' }

// fencedLines marks the lines of code blocks. A fence that is never closed marks only its own line, because it is
// usually the end of a block with another block inside, and the question follows it.
func fencedLines(lines []string) []bool {
	isCode := make([]bool, len(lines))
	var fences markdown.Scanner
	opened := 0
	for i, line := range lines {
		kind := fences.Scan(line)
		isCode[i] = kind != markdown.Prose
		if kind == markdown.FenceStart {
			opened = i
		}
	}
	if fences.Closer() != "" {
		clear(isCode[opened+1:])
	}
	return isCode
}

func continuesLine(line string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(line))
	if !unicode.IsLower(first) {
		return false
	}
	var b block
	b.readMarker(line)
	return b.kind == paragraphBlock
}

// readMarker sets the kind and number of a block from its first line, and returns where its words begin.
func (b *block) readMarker(line string) int {
	trimmed := strings.TrimSpace(line)
	rest := strings.TrimLeftFunc(line, unicode.IsSpace)
	marker, afterMarker, _ := strings.Cut(rest, " ")
	b.kind = paragraphBlock
	switch {
	case strings.HasPrefix(trimmed, ">"):
		b.kind = quoteBlock
		return 0
	case strings.HasPrefix(trimmed, "|"):
		b.kind = tableBlock
		return 0
	case marker != "" && strings.Trim(marker, "#") == "":
		b.kind, rest = titleBlock, afterMarker
	case isBullet(marker):
		b.kind, rest = itemBlock, afterMarker
	case strings.HasPrefix(trimmed, "**") && strings.Index(trimmed[2:], "**")+4 >= len(strings.TrimSuffix(trimmed, ":")):
		b.kind = titleBlock
	}
	rest = b.readNumber(rest)
	if b.kind == paragraphBlock && (b.number > 0 || isBoldLabel(trimmed)) {
		b.kind = itemBlock
	}
	return len(line) - len(rest)
}

// isBullet accepts any single symbol, such as an arrow or a circled digit.
func isBullet(marker string) bool {
	r, size := utf8.DecodeRuneInString(marker)
	return size == len(marker) && size > 0 && (strings.ContainsRune("-*+•–·", r) || r > unicode.MaxASCII && unicode.In(r, unicode.S, unicode.No))
}

// isBoldLabel recognizes "**SQLite** - one file", which is a list item without a bullet.
func isBoldLabel(line string) bool {
	inside, bold := strings.CutPrefix(line, "**")
	_, after, _ := strings.Cut(inside, "**")
	return bold && text.HasAnyPrefix(after, " - ", " — ", " – ", ": ")
}

// readNumber reads a marker such as "2.", "(b)", "**B:**" or "Option 2", and returns what follows it.
func (b *block) readNumber(line string) string {
	word, rest, _ := strings.Cut(strings.TrimLeft(line, "*_ "), " ")
	named := len(word) <= len("alternative") && is(word, "option approach alternative choice")
	if named {
		word, rest, _ = strings.Cut(rest, " ")
	}
	word = strings.TrimRight(word, "*_")
	label := strings.Trim(word, "()[].:*")
	// "Option 2 is simpler" is a recommendation, not an option.
	isMarker := label != word || named && (rest == "" || text.HasAnyPrefix(rest, "-", "—", "–", "(") || b.kind == titleBlock)
	if !isMarker || label == "" || len(label) > 2 {
		return line
	}
	number, err := strconv.Atoi(label)
	letter := strings.Index("abcdefgh", strings.ToLower(label))
	switch {
	case err == nil && number > 0:
		b.number, b.labelled = number, named
	case len(label) == 1 && letter >= 0:
		b.number, b.labelled = letter+1, true
	default:
		return line
	}
	return rest
}
