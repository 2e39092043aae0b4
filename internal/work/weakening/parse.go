package weakening

import (
	"go/build/constraint"
	"strings"

	"reanchor/internal/work/check/language"
)

const maxDepth = 20 // of blocks within blocks

type role int

const (
	suite role = iota // a class, a module, a describe, or the file itself
	test
	helper // a function or a variable outside of any test
)

// A testFile is one version of a file that may hold tests.
type testFile struct {
	*dialect
	source
	path, content string
	blocks        []*block // the first is the file itself
	helpers       map[string][]*block
	frequencies   frequencies     // of the words in its tests
	constraint    constraint.Expr // of a Go file

	isAssertingHelper func(name string) bool // set once all the files of its version are parsed
}

type block struct {
	file   *testFile
	parent *block
	index  int // in its parent
	role   role
	name   string
	header int   // its first line after any attributes
	last   int   // its last line
	own    []int // its lines that are not empty and are in no inner block
	body   line  // those lines as one
	words  wordSet

	inner []*block

	other      *block // its other version, if that was found
	knownMarks []mark // nil until ownMarks is called
}

func parse(path, content string) *testFile {
	f := &testFile{dialect: dialectOf(path), source: split(language.Of(path), content), path: path, content: content,
		helpers: map[string][]*block{}, frequencies: frequencies{}}
	if strings.HasSuffix(path, ".go") {
		f.constraint = buildConstraint(content)
	}
	root := &block{file: f, header: -1, last: len(f.source) - 1}
	f.blocks = []*block{root}
	f.fill(root, 0, 0)
	for _, b := range f.blocks {
		b.body = b.lines().all()
		b.words = setOf(wordsOf(strings.Replace(b.body.text, b.name, "", 1)))
		switch b.role {
		case test:
			f.frequencies.add(b.words)
		case helper:
			f.helpers[b.name] = append(f.helpers[b.name], b)
		}
	}
	return f
}

// fill gives each line of b, from first on, to b or to a new block inside it.
func (f *testFile) fill(b *block, first, depth int) {
	var attributes []int
	for i := first; i <= b.last; i++ {
		l := f.source[i]
		if l.text == "" || l.quoted && b.role == suite { // Tests that were turned into a string are gone.
			continue
		}
		if inner := f.blockAt(i, b, attributes); inner != nil && depth < maxDepth {
			f.blocks, b.inner = append(f.blocks, inner), append(b.inner, inner)
			f.fill(inner, i+1, depth+1)
			i, attributes = inner.last, nil
		} else if b.role == suite && language.MatchPrefix(l.code, f.attribute) != "" {
			for end := min(f.statementEnd(i), b.last); i <= end; i++ {
				attributes = append(attributes, i)
			}
			i--
		} else {
			b.own, attributes = append(append(b.own, attributes...), i), nil
		}
	}
}

// blockAt returns the block that begins on line i, or nil.
func (f *testFile) blockAt(i int, parent *block, attributes []int) *block {
	l := f.source[i]
	isLocal := parent.role != suite && (f.indented || f.attribute != "") // Only tests that are calls can be nested.
	if l.quoted || isLocal {
		return nil
	}
	b := &block{file: f, parent: parent, index: len(parent.inner), header: i}
	var found bool
	for r, p := range [...]pattern{suite: f.suite, test: f.test, helper: f.helper} {
		if !found {
			b.name, found = p.find(l.code)
			b.role = role(r)
		}
	}
	if !found || b.role == helper && parent.role != suite || parent.role == test && conditionalCall.matches(l.code) {
		return nil
	}
	b.own, b.last = append(attributes, i), min(f.end(i), parent.last)
	if b.name == "" {
		b.name = f.title(i, b.last)
	}
	switch head := f.join(b.own[0], i).code; {
	case b.role == helper && (f.testAttribute.matches(head) || f.isJUnit3Test(b)):
		b.role = test
	case b.name == "TestMain", b.role == test && strings.Contains(head, "fixture") && f.indented:
		b.role = helper
	}
	return b
}

// conditionalCall is a call in a test that skips that test, and declares no other.
const conditionalCall pattern = "^test\\.(?:skip|fixme|fail)\\([^'\"`]"

func (f *testFile) end(i int) int {
	if f.indented {
		return f.indentedEnd(i)
	}
	return f.statementEnd(i)
}

func (f *testFile) isJUnit3Test(b *block) bool {
	return strings.HasPrefix(f.source[b.header].code, "public void test") && strings.Contains(f.source[max(b.parent.header, 0)].code, " extends ") &&
		!strings.Contains(f.content, ".Test;")
}

// title returns the first string of a call, after the table or the condition that some calls take first.
func (f *testFile) title(first, last int) string {
	const maxLines = 200
	head := f.join(first, min(first+1, last))
	if at := pattern(`^[\w.]+\.(?:each|for|skipIf|runIf|if)\b[^(\n]*\(`).regexp().FindStringIndex(head.code); at != nil {
		head = f.join(first, min(first+maxLines, last))
		_, end := head.elements(at[1] - 1)
		head = head.from(end)
	} else if !strings.HasSuffix(f.source[first].code, "(") {
		head = f.source[first]
	}
	if literals := head.literals(); len(literals) > 0 {
		return literals[0]
	}
	name, _ := pattern(`^[\w.]+[ (]+([A-Z][\w:]*)`).find(head.code)
	return name
}

// fullName includes the names of the blocks around b.
func (b *block) fullName() string {
	if b.parent == nil {
		return ""
	}
	return b.parent.fullName() + "\x00" + b.name
}

// reach returns b and the helpers of its file that it uses, directly or not.
func (b *block) reach() []*block {
	const maxReach = 50
	found, seen := []*block{b}, wordSet{}
	for i := 0; i < len(found) && len(found) < maxReach; i++ {
		for _, word := range allWords(found[i].body.code) {
			if !seen[word] && word != b.name {
				seen[word], found = true, append(found, b.file.helpers[word]...)
			}
		}
	}
	return found
}

func (b *block) lines() (lines source) {
	for _, i := range b.own {
		lines = append(lines, b.file.source[i])
	}
	return lines
}

func (b *block) finding(line int, kind, what string) Finding {
	return Finding{b.file.path, line + 1, kind, what, b.name}
}
