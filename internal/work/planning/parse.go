package planning

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"reanchor/internal/text/markdown"
)

// noBreakSpace appears in text that was pasted from a web page or a word processor.
const noBreakSpace = "\u00a0"

// item is a list item that further lines may belong to.
type item struct {
	Task
	indent int
	hasBox bool
}

type parser struct {
	list      Checklist
	skipped   []SkippedLine
	openItems []item
	seen      map[string]int

	rest      string // the text after the current line
	line      SkippedLine
	brackets  int // before the current line
	lastClose int // how far the last "-->" is from the end of the text

	fences  markdown.Scanner
	comment bool
	// hidden are the boxes in the open code block or comment. They are reported if it is not properly closed.
	hidden []SkippedLine
	// reopened is set if another code block or comment began in the open one, whose end is then probably missing.
	reopened bool
	// apart is set when the next line continues the last item only if it is indented.
	apart bool
}

// parse parses Markdown with LF line ends.
func parse(content string) Checklist { return readLines(content).list }

func readLines(content string) *parser {
	content, _ = unicode.UTF8.NewDecoder().String(content) // This replaces invalid bytes, and cannot fail.
	content = strings.ReplaceAll(content, noBreakSpace, " ")
	p := &parser{seen: map[string]int{}, rest: content, lastClose: len(content) - strings.LastIndex(content, "-->")}
	for p.rest != "" {
		var line string
		line, p.rest, _ = strings.Cut(p.rest, "\n")
		p.line = SkippedLine{Number: p.line.Number + 1, Text: strings.TrimSpace(line)}
		p.read(line)
		p.brackets += strings.Count(line, "[")
	}
	p.endHidden(false)
	p.closeFrom(0)
	return p
}

func (p *parser) read(line string) {
	body := p.line.Text
	indent := len(strings.ReplaceAll(line[:strings.Index(line, body)], "\t", "    "))
	if p.fences.Closer() != "" {
		p.readCode(body)
		p.addDetail(line)
		return
	}
	inComment := p.comment || strings.HasPrefix(body, "<!--")
	body = p.stripComments(body)
	opensFence := !inComment && p.fences.Scan(body) == markdown.FenceStart
	apart := p.apart || opensFence || breakPattern().MatchString(body)
	p.apart = body == "" || opensFence
	if task, found := readTask(p.line.Text, body); found && !inComment {
		p.closeFrom(indent)
		p.openTask(task, indent)
		return
	}
	if reason := whyNoTask(body); reason != "" {
		p.skipped, apart = append(p.skipped, SkippedLine{p.line.Number, p.line.Text, reason}), true
	}
	switch bullet := itemPattern().FindStringSubmatch(body); {
	case body == "", inComment:
	case bullet != nil:
		p.closeFrom(indent)
		p.addDetail(line)
		p.openItems = append(p.openItems, item{Task: Task{Title: bullet[1]}, indent: indent})
	default:
		if apart {
			p.closeFrom(indent)
		}
		p.addDetail(line[:len(line)-len(strings.TrimLeft(line, " \t"))] + body)
	}
}

func (p *parser) readCode(body string) {
	closer := p.fences.Closer()
	if p.fences.Scan(body) == markdown.FenceEnd {
		p.endHidden(true)
		return
	}
	p.reopened = p.reopened || strings.HasPrefix(body, closer)
	p.hide("it is in a code block that is not closed; add the missing " + closer)
}

// hide notes the current line if it would otherwise be a task.
func (p *parser) hide(reason string) {
	if _, isTask := readTask(p.line.Text, p.line.Text); isTask || unknownBoxPattern().MatchString(p.line.Text) {
		p.hidden = append(p.hidden, SkippedLine{p.line.Number, p.line.Text, reason})
	}
}

func (p *parser) endHidden(closed bool) {
	if !closed || p.reopened {
		p.skipped = append(p.skipped, p.hidden...)
	}
	p.hidden, p.reopened = nil, false
}

// stripComments removes HTML comments, which may span lines. It keeps one inside a code span, and one without an end.
func (p *parser) stripComments(line string) (kept string) {
	if p.comment {
		p.hide("it is in a comment that is not closed; add the missing -->")
	}
	for {
		if p.comment {
			inside, after, closed := strings.Cut(line, "-->")
			p.reopened = p.reopened || strings.Contains(inside, "<!--")
			if !closed {
				return strings.TrimSpace(kept)
			}
			p.endHidden(true)
			line = after
		}
		before, after, opens := strings.Cut(line, "<!--")
		kept, line = kept+before, after
		p.comment = opens && strings.Count(kept, "`")%2 == 0 && (strings.Contains(after, "-->") || p.commentEndsLater(kept))
		if !opens {
			return strings.TrimSpace(kept)
		} else if !p.comment {
			return kept + "<!--" + after
		}
	}
}

// commentEndsLater looks for the end of a comment that follows before. One that begins in a task's title must end
// before the next task.
func (p *parser) commentEndsLater(before string) bool {
	if len(p.rest) < p.lastClose {
		return false
	}
	if !boxPattern().MatchString(before) {
		return true
	}
	for line := range strings.Lines(p.rest) {
		line = strings.TrimSpace(line)
		if boxPattern().MatchString(line) || unknownBoxPattern().MatchString(line) {
			break
		}
		if strings.Contains(line, "-->") {
			return true
		}
	}
	return false
}

func (p *parser) openTask(task Task, indent int) {
	// A key ignores a comment in the title, so it stays the same when the comment's end is added.
	name, _, _ := strings.Cut(task.Title, "<!--")
	if strings.Count(name, "`")%2 != 0 {
		name = task.Title
	}
	sum := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(strings.Fields(cmp.Or(name, task.Title)), " "))))
	task.Key, task.bracket = fmt.Sprintf("%s.%d", sum, p.seen[sum]), p.brackets
	p.seen[sum]++
	for _, outer := range p.openItems {
		task.parents = append(task.parents, outer.Title)
	}
	p.openItems = append(p.openItems, item{task, indent, true})
}

// addDetail adds a line to the innermost task.
func (p *parser) addDetail(line string) {
	for i, it := range slices.Backward(p.openItems) {
		if it.hasBox {
			p.openItems[i].details = append(it.details, strings.TrimRight(line, " \t"))
			return
		}
	}
}

// closeFrom closes the items that cannot contain a line with that indent.
func (p *parser) closeFrom(indent int) {
	// A child is indented by at least two, so one stray space does not nest an item.
	for n := len(p.openItems) - 1; n >= 0 && p.openItems[n].indent+2 > indent; n-- {
		if p.openItems[n].hasBox {
			p.list = append(p.list, p.openItems[n].Task)
		}
		p.openItems = p.openItems[:n]
	}
}
