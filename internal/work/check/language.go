package check

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"reanchor/internal/sys/shell"
)

// A language has just enough syntax to tell code from strings and comments. Lists are separated by spaces.
type language struct {
	extensions      string
	commentStarts   string // what begins a comment
	quotes          string // for strings within a line
	multilineQuotes string
	debuggers       string // statements that never belong in finished work
	prints          string // statements that belong only in a command-line program
	skips           string // statements that skip a test, or all other tests
}

var languages = [...]language{
	{
		extensions: ".go", commentStarts: "// /*", quotes: `"'`, multilineQuotes: "`",
		debuggers: "spew.Dump( runtime.Breakpoint( pp.Println(", prints: "fmt.Print( fmt.Printf( fmt.Println( println(",
		skips: "t.Skip( t.Skipf( t.SkipNow( b.Skip( T().Skip(",
	},
	{
		extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte", commentStarts: "// /* <!--", quotes: `"'`, multilineQuotes: "`",
		debuggers: "debugger", prints: "console.log( console.debug( console.trace( console.dir(",
		skips: "it.skip test.skip describe.skip context.skip test.fixme xit( xtest( xdescribe( it.only test.only describe.only fdescribe(",
	},
	{
		extensions: ".py", commentStarts: "#", quotes: `"'`, multilineQuotes: `""" '''`,
		debuggers: "breakpoint( pdb.set_trace( ipdb.set_trace(", prints: "print( pprint(",
		skips: "pytest.mark.skip pytest.mark.skipif pytest.mark.xfail pytest.skip( unittest.skip unittest.skipIf unittest.skipUnless self.skipTest( @skip",
	},
	{extensions: ".rs", commentStarts: "// /*", multilineQuotes: `"`, debuggers: "dbg!(", prints: "println!( print!(", skips: "#[ignore"},
	{extensions: ".rb", commentStarts: "#", quotes: `"'`, debuggers: "binding.pry binding.irb byebug debugger",
		prints: "puts", skips: "xit xdescribe xcontext skip"},
	{extensions: ".php", commentStarts: "// /* #", quotes: `"'`, debuggers: "var_dump( dd( print_r(", skips: "$this->markTestSkipped("},
	{
		extensions: ".java .kt .scala .cs .swift", commentStarts: "// /*", quotes: `"'`, multilineQuotes: `"""`,
		debuggers: "Debugger.Break(", prints: "System.out.println( System.out.print( System.out.printf( println( print( Console.WriteLine(",
		skips: "@Disabled @Ignore [Ignore XCTSkip(",
	},
	{extensions: ".c .h .cc .cpp .hpp .m .dart .zig .proto .css .scss", commentStarts: "// /*", quotes: `"'`, skips: "GTEST_SKIP("},
	{extensions: ".sh .bash .zsh .yaml .yml .toml .tf .mk .pl .r .ex .exs makefile dockerfile", commentStarts: "#", quotes: `"'`},
	{extensions: ".sql .lua .hs", commentStarts: "-- /*", quotes: `"'`},
	{extensions: ".html .xml", commentStarts: "<!--"},
}

// languageOf returns nil for a file that is not source code.
func languageOf(file string) *language {
	name := path.Ext(file)
	if name == "" {
		name = path.Base(file)
	}
	for i := range languages {
		if shell.InList(strings.ToLower(name), languages[i].extensions) {
			return &languages[i]
		}
	}
	return nil
}

// split returns a line's code, with its strings emptied, and its comment. open and stillOpen are the quotes of
// the strings in which the line begins and ends, if any.
func (l *language) split(line, open string) (code, comment, stillOpen string) {
	if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "* "); ok && open == "" && shell.InList("/*", l.commentStarts) {
		return "", rest, ""
	}
	var kept []byte
	for i := 0; i < len(line); i++ {
		switch rest := line[i:]; {
		case open != "" && rest[0] == '\\' && open != "`":
			i++
		case open != "":
			if strings.HasPrefix(rest, open) {
				i, open = i+len(open)-1, ""
			}
		case strings.IndexByte("/#-<\"'`", rest[0]) < 0:
			kept = append(kept, rest[0])
		case matchPrefix(rest, l.commentStarts) != "":
			return string(kept), rest, ""
		default:
			open = matchPrefix(rest, l.multilineQuotes)
			if open == "" && strings.Contains(l.quotes, rest[:1]) {
				open = rest[:1]
			}
			kept, i = append(kept, rest[0]), i+max(len(open)-1, 0)
		}
	}
	if !shell.InList(open, l.multilineQuotes) {
		open = ""
	}
	return string(kept), "", open
}

// matchPrefix returns the word of list that s starts with, or "".
func matchPrefix(s, list string) string {
	for word := range strings.SplitSeq(list, " ") {
		if strings.HasPrefix(s, word) {
			return word
		}
	}
	return ""
}

// findStatement returns the first word of list that is a statement in code, or "".
func findStatement(code, list string) string {
	for word := range strings.SplitSeq(list, " ") {
		for from := 0; word != ""; {
			at := strings.Index(code[from:], word)
			if at < 0 {
				break
			}
			at += from
			from = at + len(word)
			if isStatement(code[:at], word, code[from:]) {
				return strings.Trim(word, "(#[")
			}
		}
	}
	return ""
}

func isStatement(before, word, after string) bool {
	if n := len(before); n > 0 && (isNameByte(before[n-1]) || before[n-1] == '.' || before[n-1] == '>') {
		return false // a member, or the end of a longer name
	}
	if after != "" && isNameByte(after[0]) && isNameByte(word[len(word)-1]) {
		return false // the start of a longer name
	}
	before, after = strings.TrimRight(before, " "), strings.TrimLeft(after, " ")
	if shell.InList(before[strings.LastIndexAny(before, " \t")+1:], "def func fn fun function") {
		return false // a declaration
	}
	if strings.ContainsAny(word, ".(@[") {
		return true
	}
	// A bare word, such as `debugger`, may also be a variable.
	atStart := strings.Trim(before, "\t") == "" || strings.ContainsAny(before[len(before)-1:], ";{)")
	return atStart && matchPrefix(after, "= . : ,") == ""
}

func isNameByte(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}
