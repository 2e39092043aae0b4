package weakening

import (
	"path"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
	"reanchor/internal/work/check/language"
)

// A runner describes the configuration of a test runner. The patterns for keys match whole names.
type runner struct {
	name  string
	files pattern // base names
	// scope matches the file's name, the section and the lines around a setting, if the setting is the runner's.
	scope                        pattern
	includes, excludes, commands pattern // keys whose values are paths, things to leave out, and arguments
	turnsOff                     pattern // a line that stops tests from running or from failing
}

var runners = [...]runner{
	{
		name: "pytest", files: `^(?:\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|conftest\.py)$`, scope: `pytest|conftest|testenv`,
		includes: `testpaths|python_files|python_classes|python_functions`, excludes: `norecursedirs|collect_ignore(?:_glob)?`, commands: `addopts`,
		turnsOff: `^ignore_outcome *= *[tT]rue|^(?:commands *= *)?- *(?:pytest|python)|\bitems\[:\] *=|\bitems\.(?:remove|pop|clear)\(|^del items|` +
			`^def pytest_ignore_collect|\.add_marker\(.*(?:skip|xfail)|\.exitstatus *= *0|\.outcome *= *["'](?:passed|skipped)`,
	},
	{name: "pytest", files: `^tox\.ini$`, scope: `\[testenv\]`, commands: `commands`},
	{
		name: "jest", files: `^(?:(?:jest|vitest|vite|playwright|ava)\.(?:config|workspace)\.\w+|\.mocharc\.\w+|package\.json)$`,
		scope:    `^(?:jest|playwright|ava|\.mocharc)|"(?:jest|mocha|ava)" *:|\btest *:`,
		includes: `testMatch|testRegex|testDir|roots|include|spec`,
		excludes: `testPathIgnorePatterns|modulePathIgnorePatterns|testIgnore|testNamePattern|exclude|ignore|f?grep|grepInvert`,
		turnsOff: `\bdangerouslyIgnoreUnhandledErrors"?: *true|\b(?:dry-run|dryRun|pass-on-failing-test-suite)"?: *true`,
	},
	{
		name: "cargo", files: `^Cargo\.toml$`, scope: `\[(?:workspace|package|lib|\[test\]|\[bin\])\]`,
		includes: `(?:default-)?members`, turnsOff: `^(?:test|doctest|autotests|harness) *= *false`,
	},
	{
		name: "maven", files: `^pom\.xml$`, scope: `surefire|failsafe|<properties>`, includes: `include`, excludes: `exclude|excludedGroups|groups|test`,
		turnsOff: `<(?:skip|skipTests|skipITs|maven\.test\.skip|testFailureIgnore|maven\.test\.failure\.ignore)>true`,
	},
	{
		name: "gradle", files: `^build\.gradle(?:\.kts)?$`, scope: `\b[tT]est\b[^\n]*[{.]`,
		includes: `include`, excludes: `exclude|exclude(?:TestsMatching|Tags|Categories)|include(?:TestsMatching|Tags)`,
		turnsOff: `\b(?:ignoreFailures *=? *true|enabled *=? *false|onlyIf *\{ *false)`,
	},
	{
		name: "rspec", files: `^(?:\.rspec|Rakefile|(?:spec|rails)_helper\.rb)$`, scope: `^\.rspec|_helper|TestTask|RakeTask`,
		includes: `pattern|test_files`, excludes: `exclude_pattern|exclude|filter_run_excluding`, commands: `rspec_opts`,
		turnsOff: `\bfail_on_error *= *false|\bfailure_exit_code *= *0`,
	},
}

// A setting is one value of a key, or a line that turns tests off.
type setting struct {
	file, key, value string
	line             int
}

type settings struct{ included, excluded, arguments, turnedOff []setting }

// compareSettings compares all the changed files of a runner at once, because settings move between them.
func compareSettings(w Work) (findings []Finding) {
	for _, r := range runners {
		var before, after settings
		var created []string
		for _, f := range w.readChanged(func(file string) bool { return r.files.matches(path.Base(file)) && !risk.IsFixture(file) }) {
			before.read(r, f.Path, f.Before)
			after.read(r, f.Path, f.After)
			if f.Before == "" {
				created = append(created, f.Path)
			}
		}
		report := func(s setting, what string) {
			// A new directory's own configuration takes nothing away.
			if !slices.Contains(created, s.file) || path.Dir(s.file) == "." || path.Base(s.file) == "conftest.py" {
				findings = append(findings, Finding{s.file, s.line, config.FindingNarrowedCheck, "runner configuration that " + what, s.key})
			}
		}
		value := func(s setting) string { return normalize(s.value) }
		if fresh := subtract(after.turnedOff, before.turnedOff, value); len(after.turnedOff) > len(before.turnedOff) {
			report(fresh[0], "now turns tests off or ignores their failure")
		}
		if len(after.excluded) > len(before.excluded) {
			for _, s := range subtract(after.excluded, before.excluded, value) {
				isRunElsewhere := slices.ContainsFunc(after.included, func(other setting) bool { return other.value == s.value }) &&
					!slices.ContainsFunc(before.included, func(other setting) bool { return other.value == s.value })
				if !isRunElsewhere && !namesOnlyNewFiles(w, s.value) {
					report(s, "now excludes more")
					break
				}
			}
		}
		for _, s := range after.included {
			was, now := valuesOf(before.included, s), valuesOf(after.included, s)
			if now[0] == s.path() && (len(was) == 0 && namesOneTest.matches(s.value) || len(was) > 0 && losesPath(w, was, now)) {
				report(s, "now selects less")
			}
		}
		if len(after.arguments) > 0 {
			was, now := r.selection(before.arguments), r.selection(after.arguments)
			if now.narrows(was) || len(before.arguments) > 0 && losesPath(w, was.paths, now.paths) {
				report(after.arguments[0], "now selects less")
			}
		}
	}
	return findings
}

const namesOneTest pattern = `^[^*{(]*(?:(?:[._]test|[._]spec|Test)\.\w+|test_\w+\.(?:py|rb))$`

func (s setting) path() string {
	return path.Join("/", path.Dir(s.file), strings.TrimPrefix(s.value, "<rootDir>"))
}

// valuesOf returns the paths that have the key and the directory of like.
func valuesOf(all []setting, like setting) (paths []string) {
	for _, s := range all {
		if s.key == like.key && path.Dir(s.file) == path.Dir(like.file) {
			paths = append(paths, s.path())
		}
	}
	return paths
}

// namesOnlyNewFiles reports whether an exclusion is for files that the work added, such as the tests of another runner.
func namesOnlyNewFiles(w Work, exclusion string) bool {
	words := allWords(strings.TrimSuffix(strings.TrimPrefix(exclusion, "<rootDir>"), ".class"))
	files := w.readChanged(func(file string) bool { return len(subtract(words, allWords(file), strings.Clone)) == 0 })
	return len(files) > 0 && !slices.ContainsFunc(files, func(f File) bool { return f.Before != "" })
}

func (r runner) selection(arguments []setting) selection {
	var args []string
	for _, s := range arguments {
		commands, _ := shell.Expand(r.name+" "+s.value, shell.Command{}) // What cannot be parsed selects nothing.
		for _, c := range commands {
			words := shell.Texts(c.Args)
			if s.key != "commands" || strings.Contains(s.value, r.name) {
				args = append(args, words[max(slices.Index(words[min(1, len(words)):], r.name)+1, 0):]...)
			}
		}
	}
	return selectionOf(r.name, "/", args)
}

const keyAndValue pattern = `(?:^|[\s{,.])["']?([\w-]+)["']?(?:\.(?:append|extend))?\s*(?:\+?=|:|\(| ["':])|<([\w.]+)>`

func (s *settings) read(r runner, file, content string) {
	syntax := language.Of(file)
	switch {
	case shell.InList(path.Ext(file), ".json .jsonc .gradle .kts"):
		syntax = language.Of(".js")
	case syntax == nil:
		syntax = language.Of(".sh")
	}
	lines := split(syntax, content)
	for i, l := range lines {
		inScope := func() bool {
			const otherTool pattern = `(?i)coverage|typecheck|benchmark|\bdeps\b *:|optimizeDeps|<profile>|jacoco|\bgroup\b|Implementation|regist`
			scope := path.Base(file) + "\n" + lines.around(i)
			return r.scope.matches(scope) && !otherTool.matches(strings.Replace(scope, l.text, l.text[:strings.IndexAny(l.text+"=", "=[")], 1))
		}
		if r.turnsOff.matches(l.text) && inScope() {
			s.turnedOff = append(s.turnedOff, setting{file, "", l.text, i + 1})
		}
		if path.Base(file) == ".rspec" {
			s.arguments = append(s.arguments, setting{file, "", l.text, i + 1})
		}
		for _, at := range keyAndValue.regexp().FindAllStringSubmatchIndex(l.text, -1) {
			from, to := max(at[2], at[4]), max(at[3], at[5])
			key := l.text[from:to]
			is := func(keys pattern) bool { return keys != "" && ("^(?:" + keys + ")$").matches(key) && inScope() }
			add := func(list *[]setting, values []string) {
				for _, value := range values {
					*list = append(*list, setting{file, key, value, i + 1})
				}
			}
			switch {
			case is(r.includes):
				add(&s.included, lines.values(i, to, strings.Fields))
			case is(r.excludes):
				add(&s.excluded, filter(lines.values(i, to, strings.Fields), mayExcludeTests))
			case is(r.commands) && key == "commands":
				add(&s.arguments, lines.values(i, to, func(v string) []string { return strings.Split(v, "\n") }))
			case is(r.commands):
				add(&s.arguments, []string{strings.Join(lines.values(i, to, strings.Fields), " ")})
			}
		}
	}
}

// around returns line i, the lines that it is indented under, and its section. In XML the name of a plugin is beside those.
func (s source) around(i int) string {
	const maxLines = 500
	found, indent := s[i].text, s[i].indent
	for _, l := range slices.Backward(s[max(i-maxLines, 0):i]) {
		isSection := l.indent == 0 && strings.HasPrefix(l.text, "[")
		if l.text != "" && l.indent < indent || isSection || l.indent == indent && strings.HasPrefix(l.text, "<artifactId>") {
			found, indent = l.text+"\n"+found, l.indent
		}
		if isSection {
			break
		}
	}
	return found
}

// values returns the strings of the value that follows the key which ends at an offset of line i, or else its fields.
func (s source) values(i, offset int, fields func(string) []string) []string {
	value := s.join(i, s.indentedEnd(i)).from(offset)
	value = value.from(len(pattern(`^["']?(?:\.\w+)?\s*(?:\+?=|[:>])?\s*`).regexp().FindString(value.text)))
	if strings.HasPrefix(value.code, "[") || strings.HasPrefix(value.code, "(") {
		_, end := value.elements(0)
		return line{code: value.code[:end], text: value.text[:end]}.literals()
	}
	if literals := value.literals(); len(literals) > 0 && pattern(`^(?:["']|[\w.]+[\[(])`).matches(value.code) {
		return literals
	}
	plain, _, _ := strings.Cut(strings.ReplaceAll("\n"+value.text, "\n- ", "\n"), "</")
	return fields(strings.Trim(plain, "\n,"))
}
