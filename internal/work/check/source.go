package check

import (
	"os"
	"path"
	"strings"
	"sync"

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
