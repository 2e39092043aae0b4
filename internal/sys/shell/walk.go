package shell

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// flatten lists the simple commands on every branch of a line, in order. On an error the list is partial.
func flatten(line, dir string) ([]Command, error) {
	w := newWalker(dir)
	w.script(line, position{provenBySuccess: true, canFailLine: true})
	return w.commands, w.err
}

// Expand is like flatten, but the script takes its directory, input, environment and parameters from c.
func Expand(script string, c Command) ([]Command, error) {
	w := newWalker(c.Dir)
	w.input, w.inputFile, w.env = c.Input, c.Source, c.Env
	w.setPositional(c.Args)
	w.script(script, position{provenBySuccess: true, canFailLine: true})
	return w.commands, w.err
}

func newWalker(dir string) *walker {
	state := shellState{dir: dir, vars: map[string]Word{}, lists: map[string][]Word{}}
	return &walker{shellState: state, functions: map[string]function{}}
}

type walker struct {
	shellState
	source    string // the script being walked
	functions map[string]function
	commands  []Command
	pipes     int
	err       error

	nesting, statements, cost, parsedBytes int // measured against the limits
}

// shellState is the state that a subshell copies.
type shellState struct {
	dir, previousDir  string
	dirStack          []string
	vars              map[string]Word
	lists             map[string][]Word // arrays, and "@"
	env               []string
	input             string // what a command reads unless it is redirected
	inputFile         Word
	errexit, pipefail bool
	mayHaveExited     bool // after a possible `exit 0`, success proves nothing
}

type function struct {
	body   *syntax.Stmt
	source string
}

func (w *walker) script(source string, at position) {
	// The syntax trees of nested scripts are all in memory at once.
	w.parsedBytes += len(source)
	if w.parsedBytes > 2*maxLength {
		w.err = errTooComplex
		return
	}
	defer func() { w.parsedBytes -= len(source) }()
	file, err := parse(source)
	w.cost += len(source) / maxNesting
	if err != nil {
		w.err = err
		return
	}
	w.nested(source, func() { w.list(file.Stmts, at) })
}

func (w *walker) nested(source string, walk func()) {
	if w.nesting >= maxNesting {
		w.err = errTooComplex
		return
	}
	outer := w.source
	w.source = source
	w.nesting++
	walk()
	w.nesting--
	w.source = outer
}

func (w *walker) subshell(walk func()) {
	outer := w.shellState
	w.vars, w.lists, w.dirStack = maps.Clone(w.vars), maps.Clone(w.lists), slices.Clone(w.dirStack)
	walk()
	w.shellState = outer
}

func (w *walker) list(stmts []*syntax.Stmt, at position) {
	for i, stmt := range stmts {
		here := at
		if i < len(stmts)-1 && !w.exitsOnFailure(stmt, at) {
			here.provenBySuccess, here.canFailLine = false, false
		}
		w.statement(stmt, here)
	}
}

func (w *walker) statement(stmt *syntax.Stmt, at position) {
	w.statements++
	if w.statements > maxStatements || w.cost > maxLength {
		w.err = errTooComplex
		return
	}
	if stmt.Negated {
		at.provenBySuccess, at.inCondition = false, true
	}
	if stmt.Background {
		at.provenBySuccess, at.canFailLine, at.background = false, false, true
		w.subshell(func() { w.command(stmt, at) })
		return
	}
	w.command(stmt, at)
}

// substitutions walks the commands in the words under node.
func (w *walker) substitutions(node syntax.Node, at position) {
	inner := position{inSubstitution: true, background: at.background}
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			w.subshell(func() { w.list(node.Stmts, inner) })
		case *syntax.ProcSubst:
			w.subshell(func() { w.list(node.Stmts, inner) })
		default:
			return true
		}
		return false
	})
}

func (w *walker) command(stmt *syntax.Stmt, at position) {
	c := Command{Dir: w.dir, Input: w.input, Source: w.inputFile, Env: w.env, position: at}
	for _, r := range stmt.Redirs {
		w.substitutions(r, at)
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			c.Input = w.hereDocument(r)
		case syntax.WordHdoc:
			c.Input = w.word(r.Word).Text
		case syntax.RdrIn:
			c.Source = w.word(r.Word)
			fallthrough
		default:
			target := w.word(r.Word)
			c.redirects = append(c.redirects, redirect{r.Op, target})
			c.divert(r, target)
		}
	}
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		w.substitutions(call, at)
		c.Args = w.fields(call.Args)
		if len(c.Args) == 0 {
			w.assign(call.Assigns)
		} else {
			c.Env = w.envWith(call.Assigns)
		}
		w.simpleCommand(c)
		return
	}
	w.recordRedirects(c)
	w.compound(stmt.Cmd, c.position)
}

// recordRedirects records the redirections of a command that is not itself recorded.
func (w *walker) recordRedirects(c Command) {
	if len(c.redirects) > 0 {
		w.commands = append(w.commands, Command{Dir: c.Dir, redirects: c.redirects})
	}
}

func (w *walker) exitsOnFailure(stmt *syntax.Stmt, at position) bool {
	if binary, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		if binary.Op == syntax.AndStmt {
			return false // `set -e` ignores a failure on the left.
		}
		if binary.Op == syntax.OrStmt {
			return isFailingExit(binary.Y)
		}
	}
	return w.errexit && !at.inCondition
}

// isFailingExit recognizes `exit 1`, alone or at the end of a block.
func isFailingExit(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.Block:
		return len(cmd.Stmts) > 0 && isFailingExit(cmd.Stmts[len(cmd.Stmts)-1])
	case *syntax.CallExpr:
		return len(cmd.Args) == 2 && cmd.Args[0].Lit() == "exit" && cmd.Args[1].Lit() != "" && cmd.Args[1].Lit() != "0"
	}
	return false
}

func (w *walker) compound(cmd syntax.Command, at position) {
	branch := at
	branch.provenBySuccess = false
	condition := branch
	condition.canFailLine, condition.inCondition = false, true
	branch.inBranch = true

	switch cmd := cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		w.binary(cmd, at)
	case *syntax.Block:
		w.list(cmd.Stmts, at)
	case *syntax.Subshell:
		w.subshell(func() { w.list(cmd.Stmts, at) })
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			w.statement(cmd.Stmt, at)
		}
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			w.list(cmd.Cond, condition)
			w.list(cmd.Then, branch)
		}
	case *syntax.WhileClause:
		w.list(cmd.Cond, condition)
		w.list(cmd.Do, branch)
	case *syntax.ForClause:
		w.forClause(cmd, branch)
	case *syntax.CaseClause:
		w.substitutions(cmd.Word, at)
		w.caseClause(cmd, branch)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			w.functions[cmd.Name.Value] = function{cmd.Body, w.source}
		}
	case *syntax.DeclClause:
		w.substitutions(cmd, at)
		w.env = w.envWith(cmd.Args)
		w.assign(cmd.Args)
	case *syntax.TestClause:
		w.substitutions(cmd, at)
		w.simpleCommand(Command{Args: []Word{{Text: "test"}, {w.sourceText(cmd.X), true}}, Dir: w.dir, position: at})
	default:
		w.substitutions(cmd, at)
	}
}

func (w *walker) binary(cmd *syntax.BinaryCmd, at position) {
	left, right := at, at
	switch cmd.Op {
	case syntax.AndStmt:
		w.and(cmd, at)
		return
	case syntax.OrStmt:
		fatal := isFailingExit(cmd.Y)
		left.provenBySuccess, left.canFailLine, left.inCondition = at.provenBySuccess && fatal, at.canFailLine && fatal, true
		right.provenBySuccess, right.inBranch = false, true
	default:
		left.provenBySuccess, left.canFailLine = at.provenBySuccess && w.pipefail, at.canFailLine && w.pipefail
		w.pipes++
		left.pipeOut, left.pipefail, left.outFile, right.pipeIn = w.pipes, w.pipefail, "", w.pipes
		before := len(w.commands)
		w.subshell(func() { w.statement(cmd.X, left) })
		w.subshell(func() {
			w.pipeFrom(w.commands[before:])
			w.statement(cmd.Y, right)
		})
		return
	}
	w.statement(cmd.X, left)
	w.statement(cmd.Y, right)
}

// and walks `X && Y`. It walks X as if it were the whole line, to learn which of its commands must succeed for Y to run.
func (w *walker) and(cmd *syntax.BinaryCmd, at position) {
	left := at
	left.provenBySuccess, left.inCondition = true, true
	start := len(w.commands)
	w.statement(cmd.X, left)
	end := len(w.commands)
	w.statement(cmd.Y, at)
	for i := start; i < end; i++ {
		if c := &w.commands[i]; c.provenBySuccess {
			c.guardsUntil, c.provenBySuccess = len(w.commands), at.provenBySuccess
		}
	}
}

func (w *walker) pipeFrom(commands []Command) {
	w.input, w.inputFile = "", Word{}
	if len(commands) > 0 {
		w.input, w.inputFile = commands[len(commands)-1].output()
	}
}

// caseClause walks the branches of a case that can be taken.
func (w *walker) caseClause(cmd *syntax.CaseClause, at position) {
	subject := w.word(cmd.Word)
	for _, item := range cmd.Items {
		certain := false
		possible := subject.Dynamic || slices.ContainsFunc(item.Patterns, func(p *syntax.Word) bool {
			pattern := w.word(p)
			certain, _ = path.Match(pattern.Text, subject.Text)
			return certain || pattern.Dynamic && strings.ContainsAny(pattern.Text+subject.Text, "$/[")
		})
		if possible {
			w.list(item.Stmts, at)
		}
		if certain && item.Op == syntax.Break {
			return
		}
		if certain {
			subject.Dynamic = true // it falls through
		}
	}
}

// forClause walks the body once for each literal item, or once if the items are unknown.
func (w *walker) forClause(cmd *syntax.ForClause, at position) {
	w.substitutions(cmd.Loop, at)
	iter, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		w.list(cmd.Do, at)
		return
	}
	items := w.fields(iter.Items)
	if len(items) == 0 || len(items) > maxLoopItems {
		items = []Word{{Dynamic: true}}
	}
	for _, item := range items {
		w.vars[iter.Name.Value] = item
		w.list(cmd.Do, at)
	}
}

// Limits on what is read, all far above real use.
const (
	maxLength     = 512 << 10 // bytes in a command line; its syntax tree is about 100 times larger
	maxUnchecked  = 256       // bytes that cannot nest deeply; looking at the stack would cost a hook 2% of its time
	maxFrames     = 4000      // the parser's stack: several hundred levels of brackets
	maxNesting    = 32        // scripts, functions and wrappers within one another
	maxStatements = 10_000    // loops and function calls included
	maxValue      = 4096      // bytes in a variable that is resolved
	maxListed     = 1000      // paths or services in one list; the rest are left out
	maxLoopItems  = 64        // items of a loop that is unrolled
)

var errTooComplex = errors.New("the command is too long or too deeply nested to be read: put it in a script")

func parse(script string) (*syntax.File, error) {
	if len(script) > maxLength {
		return nil, errTooComplex
	}
	var source io.Reader = strings.NewReader(script)
	if len(script) > maxUnchecked {
		source = depthLimitedReader{source}
	}
	file, err := syntax.NewParser().Parse(source, "")
	if err != nil {
		return nil, fmt.Errorf("cannot parse the command: %w", err)
	}
	return file, nil
}

// depthLimitedReader stops a parser that has recursed too far. The parser has no limit of its own,
// and a stack overflow cannot be recovered from.
type depthLimitedReader struct{ io.Reader }

func (r depthLimitedReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooComplex
	}
	return r.Reader.Read(p)
}

// Evaluated returns the text that a script of the form `setup && eval TEXT && clean-up` runs.
func Evaluated(script string) (text string, ok bool) {
	file, err := parse(script)
	if err != nil {
		return "", false
	}
	w := walker{source: script}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, isCall := node.(*syntax.CallExpr); isCall && len(call.Args) == 2 && call.Args[0].Lit() == "eval" {
			text, ok = w.word(call.Args[1]).Text, true
		}
		return true
	})
	return text, ok
}

// Script returns the script of an argument list of the form `sh -c SCRIPT`.
func Script(args []string) (script string, ok bool) {
	c := Command{}
	for _, arg := range args {
		c.Args = append(c.Args, Word{Text: arg})
	}
	if !c.IsShell() {
		return "", false
	}
	opts := c.shellOptions()
	if !opts.Has("-c") || len(opts.Operands) != 1 {
		return "", false
	}
	return opts.Operands[0].Text, true
}
