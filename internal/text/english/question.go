package english

import (
	"slices"
	"strings"
)

// Ask says how far an agent's message waits for the person. A greater value waits more.
type Ask int

const (
	AsksNothing Ask = iota
	MayAsk          // there is a doubt, such as a question mark that is probably rhetorical
	Offers          // the work is reported as done, and something further is offered
	Asks            // the agent needs an answer to go on
)

// Asking says how far an agent's last message waits for the person.
func Asking(message string) Ask { return strongestAsk(readAsks(message)) }

// ClosingQuestion returns what an agent's last message asks or offers, in at most MaxQuestion bytes. The question
// comes first and its options follow, wherever they stood. It is empty unless ask, as from Asking, is Offers or Asks.
func ClosingQuestion(message string) (question string, ask Ask) {
	blocks := readAsks(message)
	ask = strongestAsk(blocks)
	if ask < Offers {
		return "", ask
	}
	return fitQuestion(questionWithOptions(blocks)), ask
}

func strongestAsk(blocks []block) (ask Ask) {
	for i := range blocks {
		ask = max(ask, blocks[i].ask)
	}
	return ask
}

// questionContext is what the rest of a message says about one of its sentences.
type questionContext struct {
	block, next *block   // next is nil at the end of the message
	following   []string // the words of the next sentence
	endsBlock   bool
	nearEnd     bool // only options and a few closing sentences follow
	announced   bool // it is in a list under a line such as "Two questions:"
	done        bool // an earlier sentence reports finished work
	blocked     bool // this block or the one before reports an obstacle
}

// readAsks splits a message into blocks, and sets what each one asks.
func readAsks(message string) []block {
	blocks := splitBlocks(message)
	closing := closingStart(blocks)
	var c questionContext
	obstacleAt := -2
	for i := range blocks {
		b := &blocks[i]
		c.block, c.next, c.nearEnd = b, nil, i >= closing
		if i+1 < len(blocks) {
			c.next = &blocks[i+1]
		}
		for j, s := range b.sentences {
			if reportsObstacle(s.words) {
				obstacleAt = i
			}
			c.blocked, c.endsBlock, c.following = i-obstacleAt <= 1, j+1 == len(b.sentences), nil
			if !c.endsBlock {
				c.following = b.sentences[j+1].words
			} else if c.next != nil && len(c.next.sentences) > 0 {
				c.following = c.next.sentences[0].words
			}
			ask := c.judge(s)
			if ask >= Offers && b.ask < Offers {
				b.askStart = s.start
			}
			b.ask = max(b.ask, ask)
			c.done = c.done || s.mark == noMark && reportsDone(s.words)
		}
		if b.kind == paragraphBlock || b.kind == titleBlock && b.number == 0 && b.ask < Offers {
			c.announced = b.announcesQuestions()
		}
	}
	return blocks
}

// closingStart returns the first block after which come only options and a few paragraphs, such as a recommendation.
func closingStart(blocks []block) int {
	const maxParagraphs = 2
	paragraphs := 0
	for i := len(blocks) - 1; i > 0; i-- {
		b := &blocks[i]
		if b.kind == paragraphBlock && !b.indented && !blocks[i-1].isOptionTitle() {
			paragraphs++
		}
		if paragraphs > maxParagraphs || b.isSectionHeading() {
			return i
		}
	}
	return 0
}

func (c *questionContext) judge(s agentSentence) Ask {
	ask := c.judgeAsOwnWords(s)
	if c.block.kind != quoteBlock {
		return ask
	}
	if c.next == nil { // A few agents set their own closing question as a quotation.
		return min(ask, MayAsk)
	}
	return AsksNothing
}

func (c *questionContext) judgeAsOwnWords(s agentSentence) Ask {
	direct := opensDirectQuestion(s.words)
	switch {
	case direct && (s.mark != noMark || c.nearEnd), s.mark == questionMark:
		return c.judgeQuestion(s.words)
	case s.mark == markAfterName && (startsWith(s.words, auxiliaries+" "+questionWords) || addressesPerson(s.words)):
		return c.judgeQuestion(s.words)
	}
	ask := c.judgeStatement(s.words)
	if s.mark == markInSentence || s.mark == markInQuotation && c.next == nil && c.endsBlock && c.block.kind == paragraphBlock {
		return max(ask, MayAsk)
	}
	return ask
}

func (c *questionContext) judgeQuestion(words []string) Ask {
	switch {
	case isPleasantry(words), !c.isOpen(words):
		return MayAsk
	case !c.blocked && offersMore(words, c.done):
		return Offers
	}
	return Asks
}

// isOpen reports whether a question is left for the person to answer.
func (c *questionContext) isOpen(words []string) bool {
	b := c.block
	beforeOptions := c.endsBlock && c.next != nil && c.next.isOption()
	isTitle := b.kind == titleBlock && c.endsBlock
	switch {
	case c.next == nil && c.endsBlock && b.kind != tableBlock:
		return true
	case !beforeOptions && opensAnswer(c.following):
		return false
	case asksForDecision(words), c.announced && b.kind != paragraphBlock:
		return true
	case isTitle && !beforeOptions:
		return c.nearEnd && opensOwnPosition(c.following)
	case addressesPerson(words):
		return true
	case !c.nearEnd || b.kind == tableBlock:
		return false
	case opensOwnPosition(c.following), beforeOptions && c.next.labelled:
		return true
	case b.kind == itemBlock && !c.endsBlock:
		return false // The item goes on to explain itself.
	}
	return !asksForExplanation(words)
}

// judgeStatement reads a sentence that has no question mark of its own.
func (c *questionContext) judgeStatement(words []string) Ask {
	ask := requestIn(words)
	switch {
	case c.block.kind == tableBlock, !c.nearEnd && ask < Asks:
		return AsksNothing
	case !c.nearEnd && c.block.kind == itemBlock: // It may be a step of a plan, or describe the program.
		return MayAsk
	case ask == Offers && c.blocked && !c.done:
		return Asks
	}
	return ask
}

func (b *block) announcesQuestions() bool {
	if len(b.sentences) == 0 || b.kind != titleBlock && !b.introduces() {
		return false
	}
	words := b.sentences[len(b.sentences)-1].words
	isOwn := !slices.Contains(words, "your") && !hasAny(words, "answer answers answered asked common frequently")
	return isOwn && hasAny(words, "question questions clarify clarification")
}

// introduces reports whether a block ends in a colon.
func (b *block) introduces() bool { return strings.HasSuffix(strings.TrimRight(b.text, "*_"), ":") }
