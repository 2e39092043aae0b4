package planning

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"

	"reanchor/internal/text/markdown"
	"reanchor/internal/text/textfile"
)

// Task is an item of a checklist that has a box.
type Task struct {
	Key     string   // identifies the task even if its line moves
	Title   string   // the first line
	details []string // the continuation lines
	parents []string // the titles of the enclosing items, outermost first
	Done    bool
	// bracket is the number of "[" in the file before the box. Unlike an offset, it is the same in any encoding.
	bracket int
}

func (t Task) Text() string {
	lines := append([]string{t.Title}, t.details...)
	if len(t.parents) > 0 {
		lines = append(lines, "(part of: "+strings.Join(t.parents, " > ")+")")
	}
	return strings.Join(lines, "\n")
}

// A Checklist is a file's tasks in the order of work: as written, but with subtasks before their parent.
type Checklist []Task

// Open returns the tasks that are not ticked.
func (c Checklist) Open() Checklist {
	return slices.DeleteFunc(slices.Clone(c), func(t Task) bool { return t.Done })
}

func (c Checklist) Keys() (keys []string) {
	for _, t := range c {
		keys = append(keys, t.Key)
	}
	return keys
}

// Find returns the task with that key, or else the only one whose title starts with title.
func (c Checklist) Find(key, title string) (Task, bool) {
	if i := slices.Index(c.Keys(), key); i >= 0 {
		return c[i], true
	}
	longer := slices.DeleteFunc(slices.Clone(c), func(t Task) bool {
		return !strings.HasPrefix(strings.ReplaceAll(t.Title, "~~", "")+" ", title+" ")
	})
	if len(longer) != 1 {
		return Task{}, false
	}
	return longer[0], true
}

var (
	itemPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[-*+]|\d{1,9}[.)])\s+(.*)$`) })
	boxPattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[([ xX])\]\s+(\S.*)$`) })
	breakPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:#{1,6}(?:\s|$)|>|[-*_=]{3,}$)`) })
)

// item is a list item that further lines may belong to.
type item struct {
	Task
	indent int
	hasBox bool
}

type parser struct {
	list      Checklist
	openItems []item
	seen      map[string]int
	fences    markdown.Scanner
	comment   bool
	// apart is set when the next line continues the last item only if it is indented.
	apart bool
}

// parse parses Markdown with LF line ends.
func parse(content string) Checklist {
	content, _ = unicode.UTF8.NewDecoder().String(content) // This replaces invalid bytes, and cannot fail.
	content = strings.ReplaceAll(content, noBreakSpace, " ")
	p, brackets := parser{seen: map[string]int{}}, 0
	for line := range strings.SplitSeq(content, "\n") {
		p.read(line, brackets)
		brackets += strings.Count(line, "[")
	}
	p.closeFrom(0)
	return p.list
}

func (p *parser) read(line string, brackets int) {
	body := strings.TrimSpace(line)
	indent := len(strings.ReplaceAll(line[:strings.Index(line, body)], "\t", "    "))
	if p.fences.Closer() != "" {
		p.fences.Scan(body)
		p.addDetail(line)
		return
	}
	inComment := p.comment || strings.HasPrefix(body, "<!--")
	body = p.stripComments(body)
	opensFence := !inComment && p.fences.Scan(body) == markdown.FenceStart
	bullet := itemPattern().FindStringSubmatch(body)
	apart := p.apart || opensFence || breakPattern().MatchString(body)
	p.apart = body == "" || opensFence
	switch {
	case body == "", inComment:
	case bullet != nil:
		p.closeFrom(indent)
		p.open(bullet[1], item{Task: Task{bracket: brackets}, indent: indent}, line)
	default:
		if apart {
			p.closeFrom(indent)
		}
		p.addDetail(line[:len(line)-len(strings.TrimLeft(line, " \t"))] + body)
	}
}

// stripComments removes HTML comments, which may span lines. It keeps one inside a code span.
func (p *parser) stripComments(line string) (kept string) {
	for {
		var found bool
		if p.comment {
			_, line, found = strings.Cut(line, "-->")
			if !found {
				return strings.TrimSpace(kept)
			}
		}
		before, after, opens := strings.Cut(line, "<!--")
		kept, line = kept+before, after
		p.comment = opens && strings.Count(kept, "`")%2 == 0
		if !opens {
			return strings.TrimSpace(kept)
		} else if !p.comment {
			return kept + "<!--" + after
		}
	}
}

func (p *parser) open(content string, it item, line string) {
	it.Title = content
	if box := boxPattern().FindStringSubmatch(content); box != nil {
		it.Title, it.Done, it.hasBox = box[2], box[1] != " ", true
		sum := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(strings.Fields(it.Title), " "))))
		it.Key = fmt.Sprintf("%s.%d", sum, p.seen[sum])
		p.seen[sum]++
		for _, outer := range p.openItems {
			it.parents = append(it.parents, outer.Title)
		}
	} else {
		p.addDetail(line)
	}
	p.openItems = append(p.openItems, it)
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

const maxFile = 1 << 20 // bytes; a larger file is refused

// noBreakSpace appears in text that was pasted from a web page or a word processor.
const noBreakSpace = "\u00a0"

func Read(path string) (Checklist, error) {
	content, err := textfile.Read(path, maxFile)
	return parse(content), err
}

// Mark rereads the file, lets change set each task's Done, and rewrites only the changed boxes. It replaces the
// file atomically and keeps its mode.
func Mark(path string, change func(Checklist)) (Checklist, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	data, err := textfile.ReadBytes(path, maxFile)
	if err != nil {
		return nil, err
	}
	content := textfile.Decode(data)
	list := parse(textfile.ToLF(content))
	change(list)
	marked := textfile.ReplaceChars(data, changedBoxes(content, list))
	if bytes.Equal(data, marked) {
		return list, nil
	}
	err = renameio.WriteFile(path, marked, 0o600, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return list, nil
}

// changedBoxes returns the new character for each box that differs from its task, by offset in content.
func changedBoxes(content string, list Checklist) map[int]byte {
	var afterBracket []int
	for i := range len(content) {
		if content[i] == '[' {
			afterBracket = append(afterBracket, i+1)
		}
	}
	boxes := map[int]byte{}
	for _, t := range list {
		at := afterBracket[t.bracket]
		ticked := content[at] == 'x' || content[at] == 'X'
		if t.Done && !ticked {
			boxes[at] = 'x'
		} else if !t.Done && ticked {
			boxes[at] = ' '
		}
	}
	return boxes
}
