package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text/markdown"
	"reanchor/internal/text/textfile"
)

// Page is one Markdown file of the manual.
type Page struct {
	Path string // from Root
	// prose is the text outside the code blocks.
	prose  string
	blocks []block
}

type block struct{ language, text string }

// Pages reads the README, CONTRIBUTING.md and every page under docs.
func Pages(t *testing.T) (pages []Page) {
	t.Helper()
	paths, err := doublestar.Glob(os.DirFS(Root), "docs/**/*.md")
	fixture.Must(t, err)
	for _, path := range append(paths, "README.md", "CONTRIBUTING.md") {
		content, err := textfile.Read(filepath.Join(Root, path), maxPage)
		fixture.Must(t, err)
		pages = append(pages, parsePage(path, content))
	}
	return pages
}

func parsePage(path, text string) Page {
	page := Page{Path: path}
	var scanner markdown.Scanner
	for line := range strings.Lines(text) {
		switch scanner.Scan(line) {
		case markdown.Prose:
			page.prose += line
		case markdown.FenceStart:
			page.blocks = append(page.blocks, block{language: strings.Trim(line, "`~ \n")})
		case markdown.Code:
			page.blocks[len(page.blocks)-1].text += line
		}
	}
	return page
}

// script returns what a reader would type: a whole shell block, or the commands in any other block.
func (b block) script() (script string) {
	if b.language == "sh" || b.language == "bash" {
		return b.text
	}
	for line := range strings.Lines(b.text) {
		typed, isCommand := strings.CutPrefix(line, "$ ")
		if b.language != "console" {
			isCommand = strings.HasPrefix(typed, "reanchor ")
		}
		if isCommand {
			script += typed
		}
	}
	return script
}

// Example is one shell statement that calls reanchor.
type Example struct {
	Text string
	// Calls has the arguments of each call.
	Calls [][]string
	// others are the other programs in it.
	others []string
	// needsContext is set if it redirects, or needs what an earlier statement set up.
	needsContext bool
}

// Examples returns the examples in the page's code blocks.
func (p Page) Examples(t *testing.T) (examples []Example) {
	t.Helper()
	for _, b := range p.blocks {
		script := b.script()
		file, err := syntax.NewParser().Parse(strings.NewReader(script), p.Path)
		if err != nil {
			t.Fatalf("%v, in\n%s", err, script)
		}
		for _, statement := range file.Stmts {
			example := Example{Text: script[statement.Pos().Offset():statement.End().Offset()]}
			syntax.Walk(statement, example.visit)
			if len(example.Calls) > 0 {
				examples = append(examples, example)
			}
		}
	}
	return examples
}

func (e *Example) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Redirect, *syntax.ParamExp, *syntax.CmdSubst, *syntax.FuncDecl:
		e.needsContext = true
	case *syntax.CallExpr:
		words := wordsOf(node.Args)
		if start := slices.IndexFunc(words, func(word string) bool { return word != "exec" && word != "sudo" }); start < 0 {
			e.needsContext = true
		} else if filepath.Base(words[start]) == "reanchor" {
			e.Calls, e.needsContext = append(e.Calls, words[start+1:]), e.needsContext || words[0] != "reanchor"
		} else if len(words) > 2 && words[0]+" "+words[1] == "go run" && filepath.Base(words[2]) == "reanchor" {
			e.Calls, e.needsContext = append(e.Calls, words[3:]), true
		} else {
			e.others = append(e.others, words[0])
		}
	}
	return true
}

// wordsOf removes the quotes, and expands each variable to its own name.
func wordsOf(words []*syntax.Word) (plain []string) {
	settings := &expand.Config{Env: expand.FuncEnviron(func(name string) string { return name })}
	for _, word := range words {
		text, _ := expand.Literal(settings, word) // A substituted command counts as an empty word.
		plain = append(plain, text)
	}
	return plain
}

// Root is the path from the directory in which a test runs to the repository's root.
var Root = findRoot()

func findRoot() string {
	dir, _ := os.Getwd()
	root := "."
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		root = filepath.Join(root, "..")
	}
	return root
}

// A Part is generated text and the file that it belongs in.
type Part struct {
	Path, Text string
	// Inset is set if the text goes between the marks of a page that is not otherwise generated.
	Inset bool
	// Varies matches text that differs between runs, which does not make a page stale.
	Varies *regexp.Regexp
}

const (
	maxPage   = 4 << 20
	beginMark = "<!-- scripts/generate: begin -->\n"
	endMark   = "<!-- scripts/generate: end -->\n"
)

// Check fails the test if the part is stale. Under scripts/generate it writes the part instead.
func (p Part) Check(t *testing.T) {
	t.Helper()
	path := filepath.Join(Root, p.Path)
	have, _ := textfile.Read(path, maxPage) // A missing file counts as stale.
	want := p.Text
	if p.Inset {
		before, rest, _ := strings.Cut(have, beginMark)
		_, after, found := strings.Cut(rest, endMark)
		if !found {
			t.Fatalf("%s lacks the lines\n%s%s", p.Path, beginMark, endMark)
		}
		want = before + beginMark + p.Text + endMark + after
	}
	switch diff := cmp.Diff(p.withoutVarying(have), p.withoutVarying(want)); {
	case diff == "":
	case os.Getenv("REANCHOR_GENERATE") != "":
		fixture.Must(t, os.WriteFile(path, []byte(want), 0o644))
	default:
		t.Errorf("%s is stale; run scripts/generate (-have +want):\n%s", p.Path, diff)
	}
}

func (p Part) withoutVarying(text string) string {
	if p.Varies == nil {
		return text
	}
	return p.Varies.ReplaceAllString(text, "")
}

type table struct {
	heads []string
	rows  [][]string
}

func newTable(heads ...string) *table { return &table{heads: heads} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// String begins with a blank line, and is empty without rows.
func (t *table) String() string {
	if len(t.rows) == 0 {
		return ""
	}
	text := fmt.Sprintf("\n| %s |\n%s|\n", strings.Join(t.heads, " | "), strings.Repeat("|---", len(t.heads)))
	for _, row := range t.rows {
		for _, cell := range row {
			text += "| " + strings.ReplaceAll(cell, "|", `\|`) + " "
		}
		text += "|\n"
	}
	return text
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func codeList(words []string) string { return code(strings.Join(words, "`, `")) }
