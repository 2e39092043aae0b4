package weakening

import (
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/text"
)

// tableStart ends with the bracket that holds the rows of a test table. A list of expected values must not match.
const tableStart pattern = `(?:\[\]|\[\.\.\.\]|map\[string\])struct *\{[^{}]*(?:\{\}[^{}]*)*\}\{|` +
	`\b(?i:\w*tests|\w*cases|tcs|table|scenarios)(?::[^=\n]+)? :?= (?:[\[(]|&\[|vec!\[|(?:\[\]|map\[string\])[\w.*]+\{)|` +
	`parametrize\(\s*(?:"[^"]*"|'[^']*'|\([^)]*\)|\[[^\]]*\]),\s*[\[(]|\.each\(\s*\[|@(?:Csv|Value)Source\([^{)]*\{`

// rows returns the cases of the tables in b.
func (b *block) rows() (rows []line) {
	for rest := b.body; strings.Contains(rest.code, ","); {
		at := tableStart.regexp().FindStringIndex(rest.code)
		if at == nil {
			break
		}
		elements, end := rest.elements(at[1] - 1)
		rows, rest = append(rows, elements...), rest.from(end)
	}
	return append(rows, filter(b.lines(), func(l line) bool {
		return strings.HasPrefix(l.code, "#[case") || strings.HasPrefix(l.code, "#[test_case")
	})...)
}

// compareTables reports rows that were dropped while the others stayed as they were. After any other change to a table,
// a dropped row cannot be told from a rewritten one.
func (c *testComparison) compareTables(old *block) {
	now := old.other
	before, after := old.rows(), now.rows()
	if len(after) >= len(before) {
		return
	}
	rarity := frequencies{}
	for _, row := range before {
		rarity.add(setOf(wordsOf(row.text)))
	}
	tables := func(b *block) int { return len(tableStart.regexp().FindAllStringIndex(b.body.code, -1)) }
	isRewritten := len(subtract(after, before, line.key)) > 0 || tables(old) != tables(now)
	kept := setOf(text.Map(after, line.key))
	for _, row := range subtract(before, after, line.key) {
		if !isRewritten && !kept[row.key()] && rarity.share(setOf(wordsOf(row.text)), c.added) < closeShare && !c.removed().explains(row, old) {
			c.Findings = append(c.Findings, now.finding(now.header, config.FindingDeletedTest, "case dropped from a test table"))
			return
		}
	}
	c.FewerTests = true
}
