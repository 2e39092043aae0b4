package check

import (
	"os"
	"path"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/markdown"
	"reanchor/internal/text/redact"
)

const maxCodeLine = 2000 // A longer line is taken to be generated.

// A source is a file that is being checked. It is read only when a line needs its context.
type source struct {
	path                         string
	language                     *language // nil for documents, fixtures, data and generated code
	test, doc, fixture, unmerged bool
	skipped, inConflict          bool

	content func() (string, error)
	lines   func() []sourceLine
	isCLI   func() bool
}

type sourceLine struct {
	text   string
	quoted bool // it begins inside a string or a code fence
}

func newSource(r git.Repo, file string, unmerged bool) *source {
	s := &source{path: file, test: risk.IsTest(file), doc: risk.IsDoc(file), fixture: risk.IsFixture(file), unmerged: unmerged}
	if !s.doc && !s.fixture && !risk.Generated(file) {
		s.language = languageOf(file)
	}
	s.content = sync.OnceValues(func() (string, error) { return r.Content(file) })
	s.lines = sync.OnceValue(s.readLines)
	s.isCLI = sync.OnceValue(func() bool { return s.detectCLI(r.Root) })
	return s
}

func (s *source) readLines() []sourceLine {
	content, _ := s.content() // After an error, each line is checked without its context.
	var lines []sourceLine
	open, fences := "", markdown.Scanner{Fences: markdown.CloseAtStart}
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(line)
		lines = append(lines, sourceLine{trimmed, open != ""})
		switch {
		case s.language != nil:
			_, _, open = s.language.split(line, open)
		case s.doc && !strings.HasSuffix(s.path, ".rst"):
			fences.Scan(matchPrefix(trimmed, "```` ``` ~~~")) // A longer fence counts as one of these.
			open = fences.Closer()
		}
	}
	return lines
}

func (s *source) line(number int) sourceLine {
	if lines := s.lines(); 1 <= number && number <= len(lines) {
		return lines[number-1]
	}
	return sourceLine{}
}

func (s *source) isQuoted(l git.Line) bool { return !l.Removed && s.line(l.Number).quoted }

func (s *source) isExample(l git.Line) bool { return s.fixture || (s.test || s.doc) && s.isQuoted(l) }

func (s *source) findSecret(line string) (severity, message string) {
	kind, found := redact.Secret(line)
	switch {
	case !found:
		return "", ""
	case kind == "private key" && (s.test || s.fixture):
		return Note, "a private key; make sure that it serves only the tests"
	}
	return Error, "a secret (" + kind + ")"
}

// startsConflict reports whether l is the first marker of a merge conflict.
func (s *source) startsConflict(l git.Line) bool {
	marker, _, _ := strings.Cut(l.Text, " ")
	switch marker {
	case "<<<<<<<", ">>>>>>>", "|||||||":
	case "=======":
		// In a comment or a string, this may underline a short title.
		isBareLineOfCode := s.language != nil && l.Text == marker
		if !isBareLineOfCode || s.isQuoted(l) || isTitle(s.line(l.Number-1).text) {
			return false
		}
	default:
		return false
	}
	if !s.unmerged && s.isExample(l) {
		return false
	}
	first := marker == "<<<<<<<" || !s.inConflict
	s.inConflict = marker != ">>>>>>>" && (s.inConflict || marker == "<<<<<<<")
	return first
}

func isTitle(line string) bool {
	return line != "" && len(line) <= len("=======") && 'A' <= line[0] && line[0] <= 'Z'
}

// findLeftover finds a debug statement, a skip or a marker of unfinished work.
func (s *source) findLeftover(l git.Line) (kind, message string) {
	if s.language == nil || len(l.Text) > maxCodeLine {
		return "", ""
	}
	code, comment, _ := s.language.split(l.Text, "")
	if word := findStatement(code, s.language.debuggers); word != "" {
		kind, message = config.FindingDebug, "debug statement ("+word+")"
	} else if word := findStatement(code, s.language.prints); word != "" && !s.isCLI() {
		kind, message = config.FindingDebug, "debug statement ("+word+")"
	} else if word := s.findSkip(code); word != "" {
		kind, message = config.FindingSkippedTest, "newly skipped test ("+word+")"
	} else if word := todoMarker(comment); word != "" {
		kind, message = config.FindingTodo, word+" marker"
	}
	if kind == "" || s.isQuoted(l) {
		return "", ""
	}
	return kind, message
}

func (s *source) findSkip(code string) string {
	if !s.mayHaveTests() {
		return ""
	}
	return findStatement(code, s.language.skips)
}

func (s *source) mayHaveTests() bool {
	return s.language != nil && (s.test || strings.HasSuffix(s.path, ".rs"))
}

// todoMarker returns a marker that opens the comment or has a colon. A mere mention does not count.
func todoMarker(comment string) string {
	comment = strings.TrimLeft(comment, "/*#-<!@ \t")
	for word := range strings.SplitSeq("TODO FIXME XXX HACK", " ") {
		rest, opens := strings.CutPrefix(comment, word)
		if opens && (rest == "" || !isNameByte(rest[0])) || strings.Contains(comment, " "+word+":") {
			return word
		}
	}
	return ""
}

// detectCLI reports whether printing is the file's job.
func (s *source) detectCLI(root string) bool {
	for part := range strings.SplitSeq(strings.TrimSuffix(strings.ToLower(s.path), path.Ext(s.path)), "/") {
		if shell.InList(part, "cmd bin cli commands script scripts tools example examples __main__") {
			return true
		}
	}
	content, _ := s.content()
	if text.ContainsAny(content,
		"package main", "spf13/cobra", "urfave/cli", "// Output:", "__main__", "sys.argv", "argparse", "import click", "import typer",
		"process.argv", "fn main(", "use clap", "void main(", "fun main(", "void Main(", "ARGV",
	) {
		return true
	}
	if shell.InList(".js", s.language.extensions) {
		p := projects{files: os.DirFS(root)}
		if dir, found := p.nearest(path.Dir(s.path), "package.json"); found && p.manifest(dir).Bin != nil {
			return true
		}
	}
	return strings.HasPrefix(content, "#!")
}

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
