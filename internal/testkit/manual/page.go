package manual

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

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

// Pages reads the README, CONTRIBUTING.md and the docs.
func Pages(t *testing.T) (pages []Page) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(Root, "docs", "*.md"))
	fixture.Must(t, err)
	for _, path := range append(paths, filepath.Join(Root, "README.md"), filepath.Join(Root, "CONTRIBUTING.md")) {
		content, err := textfile.Read(path, maxPage)
		fixture.Must(t, err)
		pages = append(pages, parsePage(strings.TrimPrefix(path, Root+"/"), content))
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
