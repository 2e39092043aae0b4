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
	"reanchor/internal/work/check/language"
)

const maxCodeLine = 2000 // A longer line is taken to be generated.

// A source is a file that is being checked. It is read only when a line needs its context.
type source struct {
	path                         string
	language                     *language.Language // nil for documents, fixtures, data and generated code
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
		s.language = language.Of(file)
	}
	s.content = sync.OnceValues(func() (string, error) { return r.Content(file) })
	s.lines = sync.OnceValue(s.readLines)
	s.isCLI = sync.OnceValue(func() bool { return s.detectCLI(r.Root) })
	return s
}

func (s *source) readLines() []sourceLine {
	content, _ := s.content() // After an error, each line is checked without its context.
	var lines []sourceLine
	var open language.Open
	fences := markdown.Scanner{Fences: markdown.CloseAtStart}
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(line)
		lines = append(lines, sourceLine{trimmed, open.InString() || fences.Closer() != ""})
		switch {
		case s.language != nil:
			open = s.language.Split(strings.TrimRight(line, "\r\n"), open).Open
		case s.doc && !strings.HasSuffix(s.path, ".rst"):
			fences.Scan(language.MatchPrefix(trimmed, "```` ``` ~~~")) // A longer fence counts as one of these.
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
		return Note, "a private key; make sure that it is used only in tests"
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

// findLeftover finds a debug statement or a marker of unfinished work.
func (s *source) findLeftover(l git.Line) (kind, message string) {
	if s.language == nil || len(l.Text) > maxCodeLine {
		return "", ""
	}
	parts := s.language.Split(l.Text, language.Open{})
	if rest, ok := strings.CutPrefix(strings.TrimSpace(l.Text), "* "); ok && s.language.HasBlockComments() {
		parts = language.Line{Comment: rest}
	}
	code, comment := parts.Code, parts.Comment
	if word := findStatement(code, s.language.Debuggers); word != "" {
		kind, message = config.FindingDebug, "debug statement ("+word+")"
	} else if word := findStatement(code, s.language.Prints); word != "" && !s.isCLI() {
		kind, message = config.FindingDebug, "debug statement ("+word+")"
	} else if word := todoMarker(comment); word != "" {
		kind, message = config.FindingTodo, word+" marker"
	}
	if kind == "" || s.isQuoted(l) {
		return "", ""
	}
	return kind, message
}

// todoMarker returns a marker that opens the comment or has a colon. A mere mention does not count.
func todoMarker(comment string) string {
	comment = strings.TrimLeft(comment, "/*#-<!@ \t")
	for word := range strings.SplitSeq("TODO FIXME XXX HACK", " ") {
		rest, opens := strings.CutPrefix(comment, word)
		if opens && (rest == "" || !language.IsNameByte(rest[0])) || strings.Contains(comment, " "+word+":") {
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
	if s.language.Has(".js") {
		p := projects{files: os.DirFS(root)}
		if dir, found := p.nearest(path.Dir(s.path), "package.json"); found && p.manifest(dir).Bin != nil {
			return true
		}
	}
	return strings.HasPrefix(content, "#!")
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
	if n := len(before); n > 0 && (language.IsNameByte(before[n-1]) || before[n-1] == '.' || before[n-1] == '>') {
		return false // a member, or the end of a longer name
	}
	if after != "" && language.IsNameByte(after[0]) && language.IsNameByte(word[len(word)-1]) {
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
	return atStart && language.MatchPrefix(after, "= . : ,") == ""
}
