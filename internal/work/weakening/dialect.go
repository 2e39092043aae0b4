package weakening

import (
	"path"
	"strings"

	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
)

// A dialect describes how tests are written in a language. The patterns match a line without its indentation.
type dialect struct {
	extensions string
	indented   bool    // indentation ends a block, and not a bracket
	fileName   pattern // the paths that runners collect by default
	attribute  string  // what begins a decorator, an annotation or an attribute

	// These match the first line of a block. The groups hold its name. Without them, its first string is the name.
	test, suite, helper pattern
	testAttribute       pattern // makes a test of a helper

	skip, expectFailure, focus pattern
	assertion                  pattern
}

const (
	// anyAssertion includes calls of helpers that are named for checking.
	anyAssertion = `\b_?(?:[aA]ssert|[eE]xpect(?:[A-Z_]|\b)|[vV]erify|[cC]heck[A-Z_])\w*(?:\.\w+)*!?\s*[(<{]|\bfail\(`
	modifiers    = `(?:@\w+(?:\([^)]*\))?\s+|\[[^\]]*\]\s*|(?:public|private|protected|internal|static|final|abstract|override|open|async|suspend)\s+)*`
	jsOptions    = `(?:\.(?:skip|only|todo|fixme|fails?|failing|concurrent|sequential|serial|parallel|each|for|skipIf|runIf|if))*`
)

var dialects = [...]dialect{
	{
		extensions: ".go",
		fileName:   `^(?:[^_.][^/]*/)*[^_./][^/]*_test\.go$`,
		test:       `^func (?:\([^)]*\) )?((?:Test|Fuzz|Example)(?:[^a-z(]\w*)?)\(|^(?:\w+\.Run|[FPX]?It)\(\s*["` + "`]",
		suite:      `^[FPX]?(?:Describe|Context|When)\(|^var _ = [FPX]?Describe\(`,
		helper:     `^func (?:\([^)]*\) )?(\w+)|^(?:var|const) (\w+)`,
		skip:       `(?:\b(?:t|b|f|tb|tt|s|c|suite)|T\(\))\.Skip(?:f|Now)?\(|\b[sS]kip\w*\(t\b|^Skip\(|^[PX](?:It|Describe|Context|When)\(|^[sS]kip: +true`,
		focus:      `^F(?:It|Describe|Context|When)\(`,
		assertion: anyAssertion + `|\b(?:t|f|tb|tt|T\(\))\.(?:Error|Fatal|Fail)\w*\(|\b(?:require|is|qt)\.[A-Z]\w*\(|` +
			`^(?:s|suite)\.(?:Require|Equal|True|False|No|Nil|Len|Contains|Error|Empty)|^[\w.]*(?i:want|eq|test|check|match|contain|ok\b)[\w.]*\(t, `,
	},
	{
		extensions: ".py", indented: true, attribute: "@",
		fileName: `(?:^|/)(?:test[^/]*|[^/]*_test)\.py$`,
		test:     `^(?:async )?def (test\w*)`,
		suite:    `^class (\w+)`,
		helper:   `^(?:async )?def (\w+)|^(\w+)(?::[^=]+)? = `,
		skip: `\bmark\.skip|\bpytest\.(?:skip|importorskip|exit)\(|\bunittest\.skip|\bskipTest\(|\braise [\w.]*Skip|` +
			`^@[\w.]*skip|^skip\(|__test__ = False`,
		expectFailure: `\bmark\.xfail|\bpytest\.xfail\(|\bexpectedFailure|^@xfail`,
		assertion:     anyAssertion + `|\bassert\b|\b(?:raises|warns|deprecated_call)\(|\braise AssertionError`,
	},
	{
		extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
		fileName:   `[._-](?:test|spec|cy)\.\w+$|(?:^|/)(?:test|__tests__)/|(?:^|/)test\.\w+$`,
		test:       `^(?:await )?(?:[xf]?(?:it|test|specify)|(?:t|Deno|QUnit)\.test)` + jsOptions + "\\s*[(`<]",
		suite:      `^(?:[xf]?(?:describe|context|suite)|test\.describe)` + jsOptions + "\\s*[(`<]",
		helper:     `^(?:export )?(?:(?:async )?function\*? (\w+)|(?:const|let|var) (\w+))`,
		skip: `\b(?:it|test|specify|describe|context|suite|this|t|ctx)(?:\.\w+)?\.(?:skip|skipIf|runIf|todo|fixme)\b|` +
			`^x(?:it|test|specify|describe|context)\b|^(?:pending|skip)\(|^(?:await )?(?:t\.)?(?:it|test|describe|suite)\(.*\{ *(?:skip|todo): *[^f ]`,
		expectFailure: `\b(?:it|test)(?:\.\w+)?\.(?:fails?|failing)\b`,
		focus:         `\b(?:it|test|specify|describe|context|suite)(?:\.\w+)?\.only\b|^f(?:it|describe)\(\s*['"` + "`]",
		assertion: anyAssertion + `|\.should\b|\bt\.(?:is|not|ok|true|false|truthy|falsy|like|regex|same|match|snapshot|throws\w*|rejects|\w*[eE]qual)\(|` +
			`^(?:ok|equal|strictEqual|deepEqual|deepStrictEqual)\(`,
	},
	{
		extensions: ".rs", attribute: "#[",
		suite:         `^(?:pub(?:\(\w+\))? )?mod (\w+) *\{`,
		helper:        `^(?:#\[[^\]]*\] *)*(?:pub(?:\(\w+\))? )?(?:(?:async |const |unsafe )*fn (\w+)|(?:const|static) (\w+)|macro_rules! (\w+))`,
		testAttribute: `#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|\w+_test)\b`,
		skip:          `#\[ignore|#\[cfg_attr\(.*\bignore\b|#!?\[cfg\(.*(?:any\(\)|not\(test\)|\b(?i:false|never|disabled?|skip\w*|ignored?|broken|flaky)\b)`,
		expectFailure: `#\[should_panic`,
		assertion:     `\b(?:\w+_)?assert\w*(?:::\w+)*!?\s*[(<{]|\bpanic!|\.(?:unwrap|expect)_err\(|^(?:check|verify)\w*!?\(`,
	},
	{
		extensions: ".rb", indented: true,
		fileName: `_(?:spec|test)\.rb$|(?:^|/)(?:test|spec)_[^/]*$`,
		test:     `^def (test_\w*[?!]?)|^[xf]?(?:it|its|specify|example|scenario|test|should)(?:[ (]+["'%:{]| do\b)|^(?:skip|pending) ["'].* do$`,
		suite:    `^(?:class|module) ([\w:]+)|^(?:RSpec\.)?[xf]?(?:describe|context|feature|shared_examples\w*)\b`,
		helper:   `^def (?:self\.)?(\w+)|^([A-Z_]+) = `,
		skip: `^(?:RSpec\.)?x(?:it|specify|example|scenario|describe|context)\b|(?:^|\{ *)(?:skip|omit)(?:$|\(| +[^=. ])|` +
			`^(?:RSpec\.)?(?:it|describe|context)\b.*, +(?::skip\b|skip: +[^f]|if: +false)`,
		expectFailure: `^pending(?:$|\(| +[^=. ])|^(?:it|describe|context)\b.*, +(?::pending\b|pending: )`,
		focus:         `^(?:RSpec\.)?f(?:it|describe|context)[ (]+["'A-Z]|^focus$|^(?:RSpec\.)?(?:it|describe|context)\b.*, +(?::focus\b|focus: +true)`,
		assertion:     anyAssertion + `|\b(?:assert|refute|flunk|is_expected)|\.(?:must|wont)_|\.should|^(?:expect_|expect do|it_behaves_like|include_examples)`,
	},
	{
		extensions: ".java .kt .scala .cs .swift .php", attribute: "@ [",
		fileName: `(?:^|/)Test[^/]*$|(?:Tests?|TestCase|IT|Spec|Suite)\.\w+$|\.(?:cs|swift)$`,
		test:     `^` + modifiers + `(?:func|function) (test\w*)|^(?:it|test)\(\s*"`,
		suite:    `^` + modifiers + `(?:class|object) (\w+)`,
		helper: `^` + modifiers + `(?:(?:fun|func|function|def) (\w+|` + "`[^`]+`" + `)|` +
			`(?:<[^(]*> )?(?:void|boolean|int|[A-Z][\w.]*(?:<[^(]*>)?(?:\[\])*) (\w+) *[(=])`,
		testAttribute: `[@\[](?:[\w.]+\.)?(?:\w*Test|TestFactory|TestTemplate|TestCase|TestMethod|Fact|Theory|Property)\b`,
		skip: `[@\[](?:[\w.]+\.)?(?:Disabled|Ignore\b|Enabled(?:If|On|For))|^@Test\(.*enabled *= *false|\bassum(?:e(?:True|False|That|No\w+)|ingThat)\(|` +
			`\bAssumptions\.abort\(|new SkipException|\bXCTSkip|markTest(?:Skipped|Incomplete)\(|\(Skip *=|\bAssert\.(?:Ignore|Inconclusive)\(`,
		expectFailure: `^@Test\(.*expected\w* *=|@ExpectedToFail|\bXCTExpectFailure`,
		assertion:     anyAssertion + `|\bassert\b|\bXCTAssert|\bshould[A-Z]|\.Should\(`,
	},
	{
		extensions: ".c .cc .cpp",
		test:       `^TEST(?:_[FP])?\(\w+, *(\w+)`,
		skip:       `\bGTEST_SKIP\(|^TEST.*\bDISABLED_`,
		assertion:  anyAssertion + `|\b(?:EXPECT|ASSERT)_`,
	},
}

// dialectOf returns nil for a file that cannot hold tests.
func dialectOf(file string) *dialect {
	extension := path.Ext(file)
	isTest := risk.IsTest(file) || extension == ".rs" || strings.Contains(file, "Test/") || strings.Contains(file, "Tests/")
	if !isTest || risk.IsFixture(file) || extension == ".go" && !strings.HasSuffix(file, "_test.go") {
		return nil
	}
	for i := range dialects {
		if shell.InList(extension, dialects[i].extensions) {
			return &dialects[i]
		}
	}
	return nil
}
