package weakening

import (
	"path"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/config"
)

// These are shares of some code's words, as frequencies.share counts them. A new test often resembles its neighbors, so
// it takes a large share to show that it is one of them, unless something else points to that.
const (
	looseShare = 0.5
	closeShare = 0.75

	minRewritten = 3         // tests of a file that have lost their names, from which the file counts as rewritten
	maxPairings  = 1_000_000 // old tests times new tests that are compared by their words
)

// testComparison compares all the changed test files at once, because tests move between them.
type testComparison struct {
	Result
	files         map[string]File
	before, after []*block
	added         wordSet // in the new lines of tests and of the helpers in use
	receivers     []receiver
	unnamed       frequencies // by file, the old tests whose names and bodies are both gone
	inUse         wordSet     // in any new version
	removed       func() *removedCode
}

// A receiver is a block that may have taken over an assertion.
type receiver struct {
	*block
	added wordSet
}

func compareTests(w Work) Result {
	c := &testComparison{files: map[string]File{}, added: wordSet{}, unnamed: frequencies{}, inUse: wordSet{}}
	for _, f := range w.readChanged(func(path string) bool { return dialectOf(path) != nil }) {
		c.files[f.Path] = f
		hasNoTests := path.Ext(f.Path) == ".rs" && !strings.Contains(f.Path+f.Before+f.After, "test")
		if f.Before != f.After && !hasNoTests {
			c.before, c.after = append(c.before, parse(f.Path, f.Before).blocks...), append(c.after, parse(f.Path, f.After).blocks...)
		}
	}
	asserted, asserts := assertingHelpers(c.before), assertingHelpers(c.after)
	for _, b := range c.before {
		b.file.isAssertingHelper = asserted
	}
	for _, b := range c.after { // A helper that has stopped asserting is judged once, and not with every test that calls it.
		b.file.isAssertingHelper = func(name string) bool { return asserts(name) || asserted(name) }
	}
	c.removed = sync.OnceValue(func() *removedCode { return c.findRemovedCode(w) })
	c.pair()
	c.collectAdded()
	for _, b := range c.after {
		c.compareFocus(b)
		c.compareTestMain(b)
		c.Balance += b.size()
	}
	for _, old := range c.before {
		c.Balance -= old.size()
		c.compareModules(w, old)
		switch {
		case old.other == nil && old.role == test:
			c.judgeMissing(old)
		case old.other == nil:
		case old.role == test && (c.compareFileName(old) || c.compareMarks(old)):
		case old.body.text != old.other.body.text && old.isTestCode():
			c.compareAssertions(old)
			c.compareTables(old)
		}
	}
	return c.Result
}

// size is how many tests b adds to a runner's count. It is 0 if b is unchanged, as then it adds the same to both sides.
func (b *block) size() int {
	switch {
	case b.other != nil && b.other.body.text == b.body.text:
		return 0
	case b.role == test:
		return 1 + len(b.rows())
	}
	return len(b.rows())
}

// isTestCode is false for the product's own code, which shares a file with its tests in Rust.
func (b *block) isTestCode() bool {
	if b.role == test || path.Ext(b.file.path) != ".rs" || strings.Contains("/"+b.file.path, "/tests/") {
		return true
	}
	return strings.HasPrefix(b.name, "test") && b.role == suite || b.parent != nil && b.parent.isTestCode()
}

// collectAdded notes what the work added to the tests, which is where a missing test or assertion may have gone.
func (c *testComparison) collectAdded() {
	mentions := frequencies{}
	for _, b := range c.after {
		mentions.add(b.words)
		if b.isTestCode() {
			c.inUse.add(wordsOf(b.body.code))
		}
	}
	for _, b := range c.after {
		isUnused := b.role == helper && mentions[b.name] == 0 && !isHook(b)
		if isUnused || !b.isTestCode() || b.other != nil && b.other.body.text == b.body.text || b.other == nil && isAlwaysSkipped(b.marks()) {
			continue
		}
		old := b.other
		if old == nil {
			old = &block{file: b.file}
		}
		words := wordsOf(source(subtract(b.lines(), old.lines(), line.key)).all().text)
		c.added.add(words)
		if b.other == nil || len(b.assertions()) > len(old.assertions()) || len(b.rows()) > len(old.rows()) {
			c.receivers = append(c.receivers, receiver{b, setOf(words)})
		}
	}
}

// judgeMissing reports an old test that has no new version, unless there is a good reason for that.
func (c *testComparison) judgeMissing(old *block) {
	share := old.file.frequencies.share(old.words, c.added)
	isMerged := share >= closeShare || share >= looseShare && c.unnamed[old.file.path] >= minRewritten
	if isMerged || hasDuplicate(old) || len(old.words) == 0 || isAlwaysSkipped(old.marks()) || c.removed().explainsTest(old) {
		c.FewerTests = true
		return
	}
	for outer := old.parent; outer != nil; outer = outer.parent {
		if outer.role == test && outer.other == nil && slices.Contains(c.Findings, outer.finding(outer.header, config.FindingDeletedTest, "deleted test")) {
			return
		}
	}
	what := "deleted test"
	after, endOfName := c.files[old.file.path].After, old.name[min(len(old.name), len("test_")):]
	if len(old.own) > 2 && containsLines(after, old.lines()[1:]) && strings.Contains(after, endOfName) {
		what = "disabled test"
	}
	c.Findings = append(c.Findings, old.finding(old.header, config.FindingDeletedTest, what))
}

// containsLines reports whether lines are all still there, if only in a comment or in a function that is no test.
func containsLines(content string, lines source) bool {
	return !slices.ContainsFunc(lines, func(l line) bool { return !strings.Contains(content, l.text) })
}
