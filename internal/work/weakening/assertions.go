package weakening

import (
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/text"
)

const maxAssertionLines = 100

type assertion struct {
	line
	at int
}

// assertions returns those of b that can fail.
func (b *block) assertions() (found []assertion) {
	f, deadUntil := b.file, -1
	for n, i := range b.own {
		l := f.source[i]
		deadUntil = max(deadUntil, f.cannotFailUntil(i))
		if i == b.header && b.role == helper || i <= deadUntil || !l.has(f.assertion) && !b.callsAssertingHelper(l) {
			continue
		}
		first, last := i, min(f.statementEnd(i), i+maxAssertionLines)
		if strings.HasSuffix(l.code, " do") {
			last = min(f.indentedEnd(i), i+maxAssertionLines)
		}
		// The condition of a call that only reports is on a line before it.
		for _, earlier := range slices.Backward(b.own[max(n-3, 0):n]) {
			if outer := f.source[earlier]; outer.indent < l.indent {
				if reports.matches(l.code) && text.HasAnyPrefix(outer.code, "if", "} else if", "elif", "case ") {
					first = earlier
				}
				break
			}
		}
		if a := (assertion{f.join(first, last), i}); !a.isAlwaysTrue() {
			found = append(found, a)
		}
	}
	return found
}

const reports pattern = `^(?:\w+\.(?:Error|Fatal|Fail)|(?:\w+\.)?fail\(|panic!|raise |throw )`

const call pattern = `^(?:await |return )*(?:\w+\.)?(\w+)!?[( ]`

// callsAssertingHelper also knows the helpers in the other changed files.
func (b *block) callsAssertingHelper(l line) bool {
	name, found := call.find(l.code)
	return found && name != b.name && b.file.isAssertingHelper(name)
}

// assertingHelpers returns a function which reports whether a helper among blocks checks more than the errors of a set-up.
func assertingHelpers(blocks []*block) func(name string) bool {
	byName, known := map[string][]*block{}, wordSet{}
	for _, b := range blocks {
		isFake := strings.Contains(b.body.code, "@Override") // It shares its name with a method of the product.
		if b.role == helper && b.isTestCode() && !isFake {
			byName[b.name] = append(byName[b.name], b)
		}
	}
	return func(name string) bool {
		if _, isKnown := known[name]; !isKnown {
			known[name] = false // Helpers may call each other.
			known[name] = slices.ContainsFunc(byName[name], func(b *block) bool { return slices.ContainsFunc(b.assertions(), checksResult) })
		}
		return known[name]
	}
}

// checksResult is false for the check of an error, which comes and goes with the call that sets a test up.
func checksResult(a assertion) bool { return !checksError.matches(a.code) }

// cannotFailUntil returns the last line of an `if false`, or of a `try` that swallows failures, which begins on line i.
func (f *testFile) cannotFailUntil(i int) int {
	const (
		never pattern = `^(?:if|while) *\(? *(?:false|False|0) *(?:[){:]|&&|and\b|$)|^if .*(?:&& false|and False)\W*$|` +
			`^with .*suppress\((?:AssertionError|Exception)`
		catchAll pattern = `(?m)^(?:\} *)?(?:except(?: \(?(?:AssertionError|Exception|BaseException)\b.*)?:|` +
			`catch *(?:\(\w+(?:: \w+)?\)|\((?:AssertionError|Throwable|Error)\b.*\))? *\{|rescue (?:Exception|Minitest::Assertion|RSpec::Exp))`
		passesOn pattern = `\b(?:raise|throw|done|reject)\b|\w += `
	)
	code := f.source[i].code
	if text.HasAnyPrefix(code, "if", "while", "with") && never.matches(code) {
		return f.end(i)
	}
	if code != "try:" && code != "begin" && !strings.HasPrefix(code, "try {") {
		return -1
	}
	end := f.end(i)
	if end+1 < len(f.source) && catchAll.matches(f.source[end+1].code) {
		end = f.end(end + 1)
	}
	whole := f.join(i, min(end, i+maxAssertionLines)).code
	if at := catchAll.regexp().FindStringIndex(whole); at != nil && !passesOn.matches(whole[at[1]:]) && !f.assertion.matches(whole[at[1]:]) {
		return end
	}
	return -1
}

func (a assertion) isAlwaysTrue() bool {
	const (
		operand          = `([\w.\[\]]+(?:\([^()]*\))?)`
		constant pattern = `^(?:[\w.]*(?:assert|assert_?[tT]rue|True|ok|assert!)[( ](?:t, )?(?i:true|1)\s*(?:[,)]|$)|expect\((?:true|\d+)\))|` +
			`(?:\|\| true| or True)\s*(?:[,)]|$)|[( ](?:true \|\||True or) `
		compares pattern = `^(?:assert|if|assert!|assertTrue)[( ]` + operand + ` [=!]==? ` + operand + `\s*(?:[,){]|$)|` +
			`^[\w.]*(?:Equals?|_eq!|_equal|equal)[( ](?:t, )?` + operand + `, ` + operand + `\s*(?:[,)]|$)|` +
			`^expect\(` + operand + `\)\.to(?:Be|Equal|StrictEqual| eq)\(` + operand + `\)`
	)
	const noMatcher pattern = `^(?:expect|assertThat)\((?:[^()]|\([^()]*\))*\);?\s*$`
	if constant.matches(a.code) || noMatcher.matches(a.code) {
		return true
	}
	operands := filter(compares.regexp().FindStringSubmatch(a.text), func(group string) bool { return group != "" })
	return len(operands) == 3 && operands[1] == operands[2]
}

// These describe assertions that can be told apart by their form.
const (
	checksError  pattern = `^if (?:.*; )?err != nil \{|\b(?:NoError|NilError|NoErr|ifError|expectError|Must)\(|\(t, err\)|^expect\.(?:hasA|a)ssertions`
	checksValue  pattern = `==|Equal|_eq|\.toBe\(|\beq\b|equal|^if .* != `
	checksLittle pattern = `toBeDefined|toBeTruthy|not\.toBe(?:Null|Undefined)|expect\.anything|IsNotNone|is not None\s*$|Not(?:Nil|Null)\(|` +
		`is_some\(\)\)|not_to be_nil|refute_nil|>= 0\W*$|GreaterThanOrEqual\(0\)`
	checksPresence pattern = `(?i)true|null|nil|none|undefined|\b0\b`
)

func (a assertion) words() wordSet { return setOf(wordsOf(a.text)) }

// compareAssertions reports a block that has fewer assertions, if one of them neither moved nor went with its code.
func (c *testComparison) compareAssertions(old *block) {
	now := old.other
	before, after := old.assertions(), now.assertions()
	gone, fresh := subtract(before, after, assertion.key), subtract(after, before, assertion.key)
	added := subtract(now.lines(), old.lines(), line.key)
	if len(after) > 0 || old.role != test || len(added) > 1 {
		gone = filter(gone, checksResult)
	}
	isExplained := func() bool {
		return c.removed().explains(source(subtract(old.lines(), now.lines(), line.key)).all(), old)
	}
	wasExact := slices.ContainsFunc(gone, func(a assertion) bool { return checksValue.matches(a.code) && !checksPresence.matches(a.code) })
	isLoose := len(fresh) > 0 && !slices.ContainsFunc(fresh, func(a assertion) bool { return !checksLittle.matches(a.code) })
	if wasExact && isLoose && !isExplained() {
		c.Findings = append(c.Findings, now.finding(fresh[0].at, config.FindingRemovedAssertion, "assertion that no longer checks the value"))
		return
	}
	if len(gone) <= len(fresh) || len(fresh) > 0 && isRewritten(gone, fresh, added) {
		return
	}
	const maxTraced = 200 // Each is compared with all that was added.
	var lost int
	for _, a := range gone[:min(len(gone), len(fresh)+maxTraced)] {
		if lost <= len(fresh) && !c.hasMoved(a, old, before) && !isHandedOver(a, old, added) {
			lost++
		}
	}
	if lost > len(fresh) && !isExplained() {
		c.Findings = append(c.Findings, now.finding(now.header, config.FindingRemovedAssertion, "removed or disabled assertion"))
	}
}

// hasMoved reports whether a helper, a table or a part of the old test now has an assertion. Any other test must also
// have the lines that lead up to it, because the same assertion often stands in many tests.
func (c *testComparison) hasMoved(a assertion, old *block, all []assertion) bool {
	const maxLeadingLines = 3
	own, step := a.words(), a.words()
	leading := filter(old.statements(), func(i int) bool {
		return i < a.at && !slices.ContainsFunc(all, func(other assertion) bool { return other.at == i })
	})
	for _, i := range leading[max(len(leading)-maxLeadingLines, 0):] {
		step.add(wordsOf(old.file.source[i].text))
	}
	rarity := old.file.frequencies
	return slices.ContainsFunc(c.receivers, func(r receiver) bool {
		isOtherHalf := r.other == nil && old.name != old.other.name && hasMostOfName(old, r.block)
		if r.role != test || r.block == old.other || isOtherHalf {
			return rarity.share(own, r.added) >= looseShare
		}
		if rarity.share(own, r.added) < closeShare {
			return false
		}
		isPartOfOld := r.other == nil && rarity.share(r.words, old.words) >= closeShare
		return isPartOfOld || len(r.rows()) > 0 || rarity.share(step, r.words) >= closeShare
	})
}

// isHandedOver reports whether a new line gives the values of an assertion to some function that does not print them.
// That may be a helper in a file that did not change.
func isHandedOver(a assertion, old *block, added source) bool {
	const prints pattern = `(?i)log|print|puts|warn|debug|info|skip|dbg|^(?:p|pp|if|let|var|const|return|error)$|^(?:assert|expect|require)`
	return slices.ContainsFunc(added, func(l line) bool {
		name, found := call.find(l.code)
		isNewCall := found && !prints.matches(name) && !slices.Contains(allWords(a.code), name) && !strings.Contains(l.code, "= ")
		return isNewCall && old.file.frequencies.share(a.words(), setOf(wordsOf(l.text))) >= looseShare
	})
}

// isRewritten reports whether a test checks its result in a new way, so that the number of its assertions says nothing.
// It does not if each new assertion is an old one with other values, and the rest of the test is the same.
func isRewritten(gone, fresh []assertion, added source) bool {
	form := func(a assertion) string {
		return pattern(`\b\d+|\b(?i:true|false)\b`).regexp().ReplaceAllString(normalize(a.code), "")
	}
	var inAssertions source
	for _, a := range fresh {
		for text := range strings.Lines(a.text) {
			inAssertions = append(inAssertions, line{text: text})
		}
	}
	return len(subtract(fresh, gone, form)) > 0 || len(subtract(added, inAssertions, line.key)) > 1
}
