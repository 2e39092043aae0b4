package handoff

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"reanchor/internal/config"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/markdown"
)

const (
	done       = "Done"
	inProgress = "In Progress"
	blocked    = "Blocked"
	next       = "Next"
	decisions  = "Decisions"
	keyFiles   = "Key Files"
)

func sectionNames() []string { return []string{done, inProgress, blocked, next, decisions, keyFiles} }

// A document is a parsed handoff. It keeps every line as written, so that a rewrite loses none.
type document struct {
	front    []field
	sections []section // the first has no heading
	stamp    stamp
}

// A section is a heading and the lines under it. The name is empty for an unknown heading.
type section struct {
	name, heading string
	lines         []line
}

type line struct {
	number int
	text   string
	// literal is set in a code block or a comment, which has no headings or items.
	literal bool
}

// parse accepts any text, and keeps what it does not recognize as prose.
func parse(content string) document {
	var d document
	var lines []line
	for i, text := range strings.Split(content, "\n") {
		isStamp := d.stamp.read(text)
		if !isStamp {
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

// heading returns the section that a line names. The level is 0 unless the line alone is a heading.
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
	switch strings.TrimLeft(strings.Join(english.Words(title), ""), "0123456789") {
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

// item returns the text of a top-level list item, without its bullet.
func (l line) item() (words string, ok bool) {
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

func trimCheckbox(words string) string {
	for _, box := range []string{"[ ] ", "[x] ", "[X] "} {
		words = strings.TrimPrefix(words, box)
	}
	return words
}

// An item is a list item, including its continuation lines.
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
			words, isItem := l.item()
			open = isItem || open && l.nested()
			if isItem {
				items = append(items, item{l.number, words})
			} else if open {
				items[len(items)-1].words += " " + strings.TrimSpace(l.text)
			}
		}
	}
	return items
}

func (d document) sectionIndex(name string) int {
	return slices.IndexFunc(d.sections, func(s section) bool { return s.name == name })
}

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
		body := strings.Join(text.Map(s.lines, func(l line) string { return l.text }), "\n")
		if block := strings.Trim(s.heading+"\n"+body, "\n"); block != "" {
			blocks = append(blocks, block)
		}
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

func (d document) fieldIndex(key string) int {
	return slices.IndexFunc(d.front, func(f field) bool { return f.key == key })
}

func (d document) value(key string) (value string) {
	if i := d.fieldIndex(key); i >= 0 {
		value, _ = d.front[i].read()
	}
	return value
}

// set sets a key of the front matter. A comment or an invalid old value is kept as a comment.
func (d *document) set(key, value string) {
	written := key + ": " + value
	if encoded, _ := yaml.Marshal(value); key != keyUpdated && string(encoded) != value+"\n" {
		written = key + ": " + strconv.Quote(value)
	}
	i := d.fieldIndex(key)
	if i < 0 {
		d.front = append(d.front, field{key: key, lines: []string{written}})
		return
	}
	old, comment := d.front[i].read()
	lines := []string{strings.TrimSpace(written + " " + comment)}
	if len(d.front[i].lines) > 1 || old != "" && checkValue(key, old) != nil {
		lines = []string{written}
		for _, text := range d.front[i].lines {
			lines = append(lines, "# "+text)
		}
	}
	d.front[i].lines = lines
}

// splitGenerated separates what a person wrote from the generated items. A generated item counts as the
// person's once they have written under it.
func (d document) splitGenerated() (manual document, generated map[string][]string) {
	manual, generated = document{front: slices.Clone(d.front)}, map[string][]string{}
	for _, s := range d.sections {
		kept := section{name: s.name, heading: s.heading}
		for i, l := range s.lines {
			words, isItem := l.item()
			if isItem && d.stamp.has(s.name, words) && (i+1 == len(s.lines) || !s.lines[i+1].nested()) {
				generated[s.name] = append(generated[s.name], words)
			} else {
				kept.lines = append(kept.lines, l)
			}
		}
		for len(kept.lines) > 0 && kept.lines[len(kept.lines)-1].blank() {
			kept.lines = kept.lines[:len(kept.lines)-1]
		}
		manual.sections = append(manual.sections, kept)
	}
	return manual, generated
}

func (d *document) setFront(old document, u update) {
	d.stamp.commit = text.Head(u.commit, 12)
	d.set(keyUpdated, u.updated.UTC().Format(time.RFC3339))
	d.set(keyBranch, u.branch)
	if name := old.value(keyName); name == "" || old.stamp.has(keyName, name) {
		name = cmp.Or(u.name, name, "work on "+u.branch)
		d.set(keyName, name)
		d.stamp.add(keyName, name)
	}
	d.set(keyPressure, cmp.Or(u.pressure, config.PressureLow))
}

// render returns the document's text, with the generated items after the person's.
func (d document) render(items map[string][]string, omitted int) string {
	d.sections, d.stamp.hashes = slices.Clone(d.sections), slices.Clone(d.stamp.hashes)
	add := func(name, words string) {
		s := &d.sections[d.sectionIndex(name)]
		s.lines = append(slices.Clip(s.lines), line{text: "- " + words})
		d.stamp.add(name, words)
	}
	for _, name := range sectionNames() {
		for _, words := range items[name] {
			add(name, words)
		}
	}
	if omitted > 0 {
		add(inProgress, labelCut+text.Count(omitted, "item")+"; see `git status` and `reanchor log`")
	}
	return d.withoutStamp() + "\n" + d.stamp.String()
}

const (
	stampPrefix = "<!-- reanchor:v1 "
	stampSuffix = " -->"
	hashLength  = 6
)

// A stamp is the comment that ends a handoff. It holds a hash of each generated item, so that any machine can
// tell those items from the ones that a person wrote or edited.
type stamp struct {
	commit string
	hashes []string
}

func itemHash(section, words string) string {
	sum := sha256.Sum256([]byte(section + "\n" + words))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5])[:hashLength])
}

func (s *stamp) add(section, words string) { s.hashes = append(s.hashes, itemHash(section, words)) }

func (s stamp) has(section, words string) bool {
	return slices.Contains(s.hashes, itemHash(section, words))
}

// read reports whether a line is a stamp, and if so adds it to s. A merge can leave two stamps.
func (s *stamp) read(text string) bool {
	inner, opens := strings.CutPrefix(strings.TrimSpace(text), stampPrefix)
	inner, closes := strings.CutSuffix(inner, stampSuffix)
	commit, hashes, _ := strings.Cut(inner, ":")
	isHex := strings.Trim(commit, "0123456789abcdef") == ""
	isBase32 := len(hashes)%hashLength == 0 && strings.Trim(hashes, "abcdefghijklmnopqrstuvwxyz234567") == ""
	if !opens || !closes || !isHex || !isBase32 {
		return false
	}
	s.commit = commit
	for ; hashes != ""; hashes = hashes[hashLength:] {
		s.hashes = append(s.hashes, hashes[:hashLength])
	}
	return true
}

func (s stamp) String() string {
	return stampPrefix + s.commit + ":" + strings.Join(s.hashes, "") + stampSuffix + "\n"
}
