package weakening

import (
	"go/build/constraint"
	"path"
	"runtime"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/shell"
)

// compareFileName reports a file that was renamed so that the runner no longer collects it.
func (c *testComparison) compareFileName(old *block) bool {
	const setAside pattern = `(?i)[._/-](?:skip|skipped|disabled?|ignored?|bak|off|broken)[._/-]`
	from, to := old.file, old.other.file
	isRename := c.files[from.path].After == "" && c.files[to.path].Before == ""
	isCollected := func(f *testFile) bool {
		return f.fileName.matches(f.path) && (!setAside.matches("/"+f.path) || f.focus == "") && runsHere(f.path)
	}
	if !isRename || !isCollected(from) || isCollected(to) {
		return false
	}
	c.Findings = append(c.Findings, Finding{to.path, 0, config.FindingDeletedTest, "test file renamed so that it is no longer run", ""})
	return true
}

// compareTestMain reports a TestMain that has begun to run fewer tests, or to hide their result.
func (c *testComparison) compareTestMain(b *block) {
	weakens := func(b *block) bool {
		const runs, filters pattern = `\bm\.Run\(|[(, ]m[,)]`, `"-?test\.(?:run|skip|short)`
		const dropsResult pattern = `(?ms)^(?:_ = )?m\.Run\(\)$.*^os\.Exit\(0\)`
		_, body, _ := strings.Cut(b.body.text, "{")
		return strings.Contains(b.body.code, "(m *") && !runs.matches(body) || filters.matches(body) || dropsResult.matches(body) ||
			slices.ContainsFunc(b.statements(), func(i int) bool {
				l := b.file.source[i]
				return l.indent == b.bodyIndent() && (l.code == "os.Exit(0)" || l.code == "return")
			})
	}
	if b.name == "TestMain" && weakens(b) && (b.other == nil || !weakens(b.other)) {
		c.Findings = append(c.Findings, b.finding(b.header, config.FindingNarrowedCheck, "set-up that runs fewer tests or hides their result"))
	}
}

// compareModules reports a Rust file of tests that is still there, but that its parent no longer declares.
func (c *testComparison) compareModules(w Work, old *block) {
	const declaration pattern = `^(?:#\[cfg\(test\)\] *)?mod (\w*tests?);`
	if old.parent != nil || old.other == nil || path.Ext(old.file.path) != ".rs" {
		return
	}
	for _, l := range subtract(old.lines(), old.other.lines(), line.key) {
		name, found := declaration.find(l.code)
		isAbout := func(file string) bool {
			return strings.Contains("/"+file, "/"+name) && c.files[file].Before != c.files[file].After
		}
		if found && !strings.Contains(old.other.file.all().code, "mod "+name) && !slices.ContainsFunc(w.Changed, isAbout) {
			c.Findings = append(c.Findings, Finding{old.file.path, 0, config.FindingDeletedTest, "module of tests that is no longer compiled", name})
		}
	}
}

const platforms = "linux darwin windows freebsd openbsd netbsd solaris plan9 js wasip1 android ios aix amd64 arm64 386 arm wasm"

// runsHere is false for a Go file whose name is for another platform.
func runsHere(file string) bool {
	stem, isGo := strings.CutSuffix(path.Base(file), "_test.go")
	at := strings.LastIndex(stem, "_")
	return !isGo || at < 0 || !shell.InList(stem[at+1:], platforms) || isSetHere(stem[at+1:])
}

func isSetHere(tag string) bool {
	return tag == runtime.GOOS || tag == runtime.GOARCH || shell.InList(tag, "unix cgo gc") || pattern(`^go1\.\d\d?$`).matches(tag)
}

// newlyExcluded reports whether a Go file is no longer built on this machine, with the tags that it used to need.
func newlyExcluded(before, after *testFile) (line int, excluded bool) {
	if after.constraint == nil {
		return 0, false
	}
	needed := wordSet{}
	isSet := func(tag string) bool { return isSetHere(tag) || needed[tag] }
	if before.constraint != nil && !before.constraint.Eval(isSet) {
		needed.add(allWords(before.constraint.String()))
		if !before.constraint.Eval(isSet) {
			return 0, false
		}
	}
	return 1, !after.constraint.Eval(isSet)
}

func buildConstraint(content string) constraint.Expr {
	for l := range strings.Lines(content) {
		if strings.HasPrefix(l, "package ") {
			break
		}
		if expression, err := constraint.Parse(strings.TrimSpace(l)); err == nil {
			return expression
		}
	}
	return nil
}
