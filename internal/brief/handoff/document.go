package handoff

import (
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/store/state"
	"reanchor/internal/text/markdown"
)

// The sections of the format.
const (
	done       = "Done"
	inProgress = "In Progress"
	blocked    = "Blocked"
	next       = "Next"
	decisions  = "Decisions"
	keyFiles   = "Key Files"
)

func sectionNames() []string { return []string{done, inProgress, blocked, next, decisions, keyFiles} }

// document is a handoff with every line as it was written, so that a rewrite loses none.
type document struct {
	front    []field
	sections []section // the first has no heading
	stamp    stamp
}

// section is a heading and the lines up to the next one. Its name is empty if the format has no such section.
type section struct {
	name, heading string
	lines         []line
}

type line struct {
	number int
	text   string
	// literal is set in a code block or a comment, where nothing is a heading or an item.
	literal bool
}

// parse accepts any text: what it does not know is a person's prose.
func parse(content string) document {
	var d document
	var lines []line
	for i, text := range strings.Split(content, "\n") {
		if !d.stamp.read(text) {
			lines = append(lines, line{number: i + 1, text: text})
		}
	}
	d.front, lines = cutFront(lines)
	markLiterals(lines)
	d.sections = []section{{}}
	parent, parentLevel := "", 0
	for i := 0; i < len(lines); i++ {
		name, level := heading(lines[i])
		written := lines[i].text
		if level == 0 && name != "" && i+1 < len(lines) && isUnderline(lines[i+1].text) {
			level, written, i = 2, written+"\n"+lines[i+1].text, i+1
		}
		if level == 0 {
			last := &d.sections[len(d.sections)-1]
			last.lines = append(last.lines, lines[i])
			continue
		}
		if name != "" || level <= parentLevel {
			parent, parentLevel = name, level
		}
		d.sections = append(d.sections, section{name: parent, heading: written})
	}
	return d
}

// heading gives the section that a line names, and its level if the line alone makes a heading.
func heading(l line) (name string, level int) {
	text := strings.TrimSpace(l.text)
	if _, isItem := l.item(); l.literal || isItem || strings.HasPrefix(l.text, "    ") || strings.HasPrefix(l.text, "\t") {
		return "", 0
	}
	name, title := sectionNamed(text), strings.TrimLeft(text, "#")
	switch {
	case title != text && (name != "" || strings.IndexFunc(title, unicode.IsSpace) == 0):
		return name, len(text) - len(title)
	case name != "" && (strings.HasPrefix(text, "**") || strings.HasSuffix(text, ":")):
		return name, 2
	}
	return name, 0
}

func sectionNamed(title string) string {
	switch strings.TrimLeft(strings.Join(state.Words(title), ""), "0123456789") {
	case "done", "completed":
		return done
	case "inprogress", "workinprogress", "wip":
		return inProgress
	case "blocked", "blockers":
		return blocked
	case "next", "nextsteps", "todo":
		return next
	case "decisions", "keydecisions", "decisionsmade":
		return decisions
	case "keyfiles":
		return keyFiles
	}
	return ""
}

func isUnderline(text string) bool {
	text = strings.TrimSpace(text)
	return len(text) > 1 && (strings.Trim(text, "=") == "" || strings.Trim(text, "-") == "")
}

// markLiterals marks the lines of code blocks and comments. A block that is never closed counts as
// prose, because it would otherwise swallow whatever a rewrite appends.
func markLiterals(lines []line) {
	unclosed := map[string]bool{}
	for i := 0; i < len(lines); i++ {
		scanner := markdown.Scanner{Fences: markdown.CloseAtStart, Comments: true}
		scanner.Scan(lines[i].text)
		closer := scanner.Closer()
		if closer == "" || unclosed[closer] {
			continue
		}
		last := i
		for scanner.Closer() != "" && last+1 < len(lines) {
			last++
			scanner.Scan(lines[last].text)
		}
		if scanner.Closer() != "" {
			unclosed[closer] = true
			continue
		}
		for j := i; j <= last; j++ {
			lines[j].literal = true
		}
		i = last
	}
}

// item gives the words of a list item that is not nested, without its bullet.
func (l line) item() (words string, is bool) {
	fields := strings.Fields(l.text)
	if l.literal || l.nested() || len(fields) < 2 {
		return "", false
	}
	mark := strings.TrimLeft(fields[0], "0123456789")
	numbered := mark != fields[0] && (mark == "." || mark == ")")
	if !numbered && !slices.Contains([]string{"-", "*", "+", "•", "–"}, fields[0]) {
		return "", false
	}
	return strings.Join(fields[1:], " "), true
}

func (l line) nested() bool {
	return !l.blank() && (strings.HasPrefix(l.text, "  ") || strings.HasPrefix(l.text, "\t"))
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// trimCheckbox is an item without its checkbox.
func trimCheckbox(words string) string {
	for _, box := range []string{"[ ] ", "[x] ", "[X] "} {
		words = strings.TrimPrefix(words, box)
	}
	return words
}

// item is a list item with what continues it on the following lines.
type item struct {
	number int
	words  string
}

func (d document) items(name string) (items []item) {
	for _, s := range d.sections {
		if s.name != name {
			continue
		}
		open := false
		for _, l := range s.lines {
			if words, is := l.item(); is {
				items, open = append(items, item{l.number, words}), true
			} else if open = open && l.nested(); open {
				items[len(items)-1].words += " " + strings.TrimSpace(l.text)
			}
		}
	}
	return items
}

func (d document) sectionIndex(name string) int {
	return slices.IndexFunc(d.sections, func(s section) bool { return s.name == name })
}

// withoutStamp is the document without its stamp.
func (d document) withoutStamp() string {
	var blocks []string
	if len(d.front) > 0 {
		front := "---\n"
		for _, f := range d.front {
			front += strings.Join(f.lines, "\n") + "\n"
		}
		blocks = append(blocks, front+"---")
	}
	for _, s := range d.sections {
		block := []string{s.heading}
		for _, l := range s.lines {
			block = append(block, l.text)
		}
		if text := strings.Trim(strings.Join(block, "\n"), "\n"); text != "" {
			blocks = append(blocks, text)
		}
	}
	return strings.Join(blocks, "\n\n") + "\n"
}
