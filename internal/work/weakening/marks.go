package weakening

import (
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/text"
)

const (
	skipped        = "newly skipped test"
	expectedToFail = "test newly marked as expected to fail"
	returnsEarly   = "test that now returns early"
)

// A mark keeps a test from running or from failing.
type mark struct {
	what   string
	owner  *block // the test, or a suite around it
	line   int
	always bool // it has no condition
}

func isAlwaysSkipped(marks []mark) bool {
	return slices.ContainsFunc(marks, func(m mark) bool { return m.always && m.what != expectedToFail })
}

// isHook recognizes a helper that the runner uses for every test of its suite.
func isHook(b *block) bool {
	const name, attribute pattern = `^(?i:_?set_?up\w*|pytestmark|__test__|init)$`, `autouse=True|@Before`
	return b.role == helper && (name.matches(b.name) || attribute.matches(b.body.code))
}

// marks returns those of b, of the helpers that it uses, and of the blocks around it.
func (b *block) marks() (marks []mark) {
	for _, used := range b.reach() {
		for _, m := range used.ownMarks() {
			if used != b {
				m.owner, m.line, m.always = b, b.header, false
			}
			marks = append(marks, m)
		}
	}
	for outer := b.parent; outer != nil; outer = outer.parent {
		marks = append(marks, outer.ownMarks()...)
	}
	return marks
}

// ownMarks includes those of a suite's hooks.
func (b *block) ownMarks() []mark {
	if b.knownMarks != nil {
		return b.knownMarks
	}
	const (
		condition pattern = `\b(?:if|unless)\b|If|Unless|skipif|importorskip|assum|cfg_attr|abled(?:On|For)|\?|^[\w.]*[sS]kip\w+\(t\b`
		constant  pattern = `(?i)(?:if|skipif) *\(? *(?:true|1)\b|(?:assumeTrue|unless|runIf) *\(? *false\b`
	)
	f, marks := b.file, []mark{}
	for _, i := range b.own {
		l := f.source[i]
		if !mayHaveMark(l.code) {
			continue
		}
		always := !condition.matches(l.code) && (i <= b.header || l.indent <= b.bodyIndent()) || constant.matches(l.code)
		if l.has(f.skip) {
			marks = append(marks, mark{skipped, b, i, always})
		} else if l.has(f.expectFailure) {
			marks = append(marks, mark{expectedToFail, b, i, always})
		}
	}
	for _, hook := range filter(b.inner, isHook) {
		for _, m := range hook.ownMarks() {
			marks = append(marks, mark{m.what, b, m.line, m.always})
		}
	}
	const plainClass, sharedClass pattern = `^class \w+(?:\((?:object)?\))?:`, `^Test|Mixin|Base`
	switch {
	case b.role == test:
		marks = append(marks, b.earlyReturns()...)
	case b.parent == nil, !f.indented:
	case b.role == suite && plainClass.matches(f.source[b.header].code) && !sharedClass.matches(b.name) && strings.Count(f.content, b.name) == 1:
		marks = append(marks, mark{skipped, b, b.header, true}) // pytest does not collect it.
	}
	b.knownMarks = marks
	return marks
}

// mayHaveMark spares most lines the patterns, which are far slower.
func mayHaveMark(code string) bool {
	return text.HasAnyPrefix(code, "x", "P", "X", "RSpec.x") || text.ContainsAny(text.LowerASCII(code), "skip", "ignore", "abled", "fail", "todo",
		"fixme", "pending", "omit", "assum", "exit", "@test(", "should_panic", "cfg", "runif", "if:", "inco", "__test__")
}

// statements returns the lines of b that follow its header.
func (b *block) statements() []int {
	header := b.header
	for _, i := range b.own {
		if i >= b.header && !b.file.indented && strings.Contains(b.file.source[i].code, "{") {
			header = i
			break
		}
	}
	if header >= 0 && b.file.indented && !strings.HasSuffix(b.file.source[header].code, "{") {
		header = b.file.statementEnd(header)
	}
	return filter(b.own, func(i int) bool { return i > header && !b.file.source[i].quoted })
}

func (b *block) bodyIndent() int {
	if lines := b.statements(); len(lines) > 0 {
		return b.file.source[lines[0]].indent
	}
	return 0
}

// earlyReturns finds a return that no test code can pass, and one that guards the whole test.
func (b *block) earlyReturns() (marks []mark) {
	const (
		leave          = `(?:return(?: None| nil| true| Ok\(\(\)\)| done\(\)| Promise\.resolve\(\))?|next);?`
		plain  pattern = `^` + leave + `$`
		always pattern = `^if \(?(?i:true|1)\)?[\s{:]+` + leave + `[\s}]*$|^` + leave + ` if true`
		guard  pattern = `^(?:if|unless)\b[^\n]*?[\s{:]+` + leave + `[\s}]*$|^` + leave + ` (?:if|unless) `
	)
	if !text.ContainsAny(b.body.code, "return", "next") {
		return nil
	}
	f, lines, indent := b.file, b.statements(), b.bodyIndent()
	for n, i := range lines {
		l := f.source[i]
		if l.indent != indent || !text.HasAnyPrefix(l.code, "return", "next", "if", "unless") {
			continue
		}
		end := min(f.end(i), b.last)
		hasRest := slices.ContainsFunc(f.source[end+1:b.last+1], func(l line) bool { return len(allWords(l.code)) > 0 })
		switch statement := f.join(i, end).code; {
		case !hasRest:
		case plain.matches(l.code), always.matches(statement):
			return []mark{{returnsEarly, b, i, true}}
		case n == 0 && guard.matches(statement):
			marks = append(marks, mark{returnsEarly, b, i, false})
		}
	}
	return marks
}

// compareMarks reports a test that has more marks than before, or has lost the condition of one.
func (c *testComparison) compareMarks(old *block) (isSettled bool) {
	now := old.other
	if line, excluded := newlyExcluded(old.file, now.file); excluded {
		c.Findings = append(c.Findings, Finding{now.file.path, line, config.FindingSkippedTest, "tests newly excluded by a build constraint", ""})
		return true
	}
	after := now.marks()
	if len(after) == 0 {
		return false
	}
	before := old.marks()
	isAlways := func(m mark) bool { return m.always }
	if isAlwaysSkipped(before) || len(after) <= len(before) && (slices.ContainsFunc(before, isAlways) || !slices.ContainsFunc(after, isAlways)) {
		return false
	}
	fresh := subtract(after, before, func(m mark) string { return m.owner.file.source[m.line].key() })
	m := append(fresh, after...)[0]
	if m.what == expectedToFail && now.file.source[m.line].has(`should_panic|expected\w* *=`) && len(now.assertions()) < len(old.assertions()) {
		return true // The mark replaces an assertion that expected the error.
	}
	finding := m.owner.finding(m.line, config.FindingSkippedTest, m.what)
	if m.owner.role == suite {
		finding.What = strings.Replace(strings.Replace(m.what, "test", "tests", 1), "returns", "return", 1)
	}
	c.Findings = append(c.Findings, finding)
	return true
}

// compareFocus also reports a new test, because its focus turns the others off.
func (c *testComparison) compareFocus(b *block) {
	focusOf := func(b *block) int {
		if b == nil || !text.ContainsAny("\n"+b.body.code, "only", "focus", "\nfit", "fdescribe", "fcontext", "\nF") {
			return -1
		}
		return slices.IndexFunc(b.lines(), func(l line) bool { return l.has(b.file.focus) })
	}
	if at := focusOf(b); at >= 0 && b.role != helper && focusOf(b.other) < 0 {
		c.Findings = append(c.Findings, b.finding(b.own[at], config.FindingSkippedTest, "newly focused test that turns the others off"))
	}
}
