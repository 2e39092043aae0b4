package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// exitsOnFailure reports whether the script ends if stmt fails.
func (w *walker) exitsOnFailure(stmt *syntax.Stmt, at position) bool {
	if binary, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		if binary.Op == syntax.AndStmt {
			return false // `set -e` passes over a failure on the left
		}
		if binary.Op == syntax.OrStmt {
			return isFailingExit(binary.Y)
		}
	}
	return w.errexit && !at.inCondition
}

// isFailingExit recognises `exit 1`, alone or at the end of a block.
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
		left.inCondition = true
	case syntax.OrStmt:
		fatal := isFailingExit(cmd.Y)
		left.provenBySuccess, left.canFailLine, left.inCondition = at.provenBySuccess && fatal, at.canFailLine && fatal, true
		right.provenBySuccess = false
	default:
		left.provenBySuccess, left.canFailLine = at.provenBySuccess && w.pipefail, at.canFailLine && w.pipefail
		right.piped = true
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

// pipeFrom makes the output of the last of the commands the input of what follows.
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
		} else if certain {
			subject.Dynamic = true // it falls through
		}
	}
}

// forClause walks the body once for each item that is written out, or else once.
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
