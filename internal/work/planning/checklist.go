package planning

import (
	"slices"
	"strings"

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

const maxFile = 1 << 20 // bytes; a larger file is refused

func Read(path string) (Checklist, error) {
	content, err := textfile.Read(path, maxFile)
	return parse(content), err
}

// SkippedLine is a line that looks like a task, but is not taken as one.
type SkippedLine struct {
	Number int // from 1
	Text   string
	Reason string // why, and what to write instead
}

// SkippedLines returns such lines of a checklist. Boxes in a closed code block or comment are not among them.
func SkippedLines(path string) ([]SkippedLine, error) {
	content, err := textfile.Read(path, maxFile)
	return readLines(content).skipped, err
}
